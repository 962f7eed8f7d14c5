#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"

#include "bridge/codec.h"
#include "expression/collation.h"
#include "expression/host.h"
#include "expression/search.h"

OlapTranslator *
olap_translator_create(ExprContext *econtext, bool has_rows)
{
	OlapTranslator *translator = palloc(sizeof(OlapTranslator));

	*translator = (OlapTranslator){
		.memory = CurrentMemoryContext, .parameters = econtext, .has_rows = has_rows};
	return translator;
}

static OlapExpr *
translate_input(Var *var)
{
	OlapExpr *expr = build_node(OLAP_EXPR_INPUT, codec_engine_type(var->vartype), NIL);

	expr->index = var->varattno - 1;
	return expr;
}

static OlapExpr *
translate_constant(Const *constant)
{
	Codec codec;
	OlapValue value;

	codec_init(&codec, constant->consttype);
	codec_encode(&codec, constant->constvalue, constant->constisnull, &value);
	return build_constant(codec.type, value);
}

/* Constants that parameters have left are folded, as the planner would for a custom plan. */
static OlapExpr *
translate_logic(OlapTranslator *translator, BoolExpr *logic)
{
	bool decisive = logic->boolop == OR_EXPR;
	List *args = NIL;
	ListCell *cell;
	Datum constant;

	if (logic->boolop == NOT_EXPR)
		return build_not(translate_node(translator, linitial(logic->args)));
	foreach(cell, logic->args)
	{
		if (!constant_datum(lfirst(cell), &constant))
			args = lappend(args, as_condition(translate_node(translator, lfirst(cell))));
		else if (DatumGetBool(constant) == decisive)
			return build_integer(OLAP_BOOL, decisive);
	}
	if (list_length(args) <= 1)
		return args == NIL ? build_integer(OLAP_BOOL, !decisive) : linitial(args);
	return build_node(decisive ? OLAP_EXPR_OR : OLAP_EXPR_AND, OLAP_BOOL, args);
}

static OlapExpr *
build_is_null(OlapExpr *arg)
{
	return build_node(OLAP_EXPR_IS_NULL, OLAP_BOOL, list_make1(arg));
}

static OlapExpr *
translate_null_test(OlapTranslator *translator, NullTest *test)
{
	if (test->argisrow || !codec_supports(exprType((Node *) test->arg)))
		return NULL;

	OlapExpr *is_null = build_is_null(translate_node(translator, (Node *) test->arg));

	return test->nulltesttype == IS_NULL ? is_null : build_not(is_null);
}

static OlapExpr *
translate_boolean_test(OlapTranslator *translator, BooleanTest *test)
{
	BoolTestType type = test->booltesttype;
	OlapExpr *arg = translate_node(translator, (Node *) test->arg);
	OlapExpr *expected = build_integer(OLAP_BOOL, type == IS_TRUE || type == IS_NOT_TRUE);
	OlapExpr *holds;

	if (type == IS_UNKNOWN || type == IS_NOT_UNKNOWN)
		holds = build_is_null(arg);
	else if (arg->kind == OLAP_EXPR_INPUT)
		holds =
			build_and(build_comparison(OLAP_EQUAL, arg, expected), build_not(build_is_null(arg)));
	else
		holds = build_not(build_node(OLAP_EXPR_IS_DISTINCT, OLAP_BOOL, list_make2(arg, expected)));
	return type == IS_TRUE || type == IS_FALSE || type == IS_UNKNOWN ? holds : build_not(holds);
}

static bool
contains_case(Node *node, void *context)
{
	return node != NULL &&
		   (IsA(node, CaseExpr) || expression_tree_walker(node, contains_case, NULL));
}

static Node *
insert_case_operand(Node *node, void *operand)
{
	if (node != NULL && IsA(node, CaseTestExpr))
		return operand;
	return expression_tree_mutator(node, insert_case_operand, operand);
}

/* `operand = value` for a WHEN of CASE operand WHEN value, or NULL if it is not that simple. */
static Node *
spell_out_condition(Node *condition, Node *operand)
{
	/* An operand is copied into each arm, so nested ones would multiply. */
	if (!IsA(condition, OpExpr) || engine_type_of(operand) == OLAP_OPAQUE ||
		contains_case(operand, NULL))
		return NULL;

	OpExpr *equality = copyObject((OpExpr *) condition);

	linitial(equality->args) = insert_case_operand(linitial(equality->args), operand);
	return (Node *) equality;
}

static OlapExpr *
translate_case(OlapTranslator *translator, CaseExpr *expr)
{
	List *args = NIL;
	ListCell *cell;

	foreach(cell, expr->args)
	{
		CaseWhen *arm = lfirst(cell);
		Node *condition = (Node *) arm->expr;

		if (expr->arg != NULL)
			condition = spell_out_condition(condition, (Node *) expr->arg);
		if (condition == NULL)
			return NULL;
		args = lappend(lappend(args, condition), arm->result);
	}
	return build_node(OLAP_EXPR_CASE, codec_engine_type(expr->casetype),
					  translate_nodes(translator, lappend(args, expr->defresult)));
}

static OlapExpr *
translate_extreme(OlapTranslator *translator, MinMaxExpr *extreme)
{
	if (!olap_order_is_supported(extreme->minmaxtype, extreme->inputcollid))
		return NULL;

	OlapExpr *expr = build_node(OLAP_EXPR_EXTREME, codec_engine_type(extreme->minmaxtype),
								translate_nodes(translator, extreme->args));

	expr->comparison = extreme->op == IS_GREATEST ? OLAP_GREATER : OLAP_LESS;
	expr->collation = olap_collation(extreme->inputcollid);
	return expr;
}

static OlapExpr *
translate_coercion(OlapTranslator *translator, Node *node, Node *arg)
{
	OlapType from = engine_type_of(arg);
	OlapType to = engine_type_of(node);

	if (IsA(node, RelabelType))
		return from == to && to != OLAP_OPAQUE ? translate_node(translator, arg) : NULL;
	if (is_integer_type(from) && to == OLAP_TEXT)
		return translate_as_function(translator, node, OLAP_CAST, list_make1(arg));
	return NULL;
}

static OlapExpr *
translate_builtin(OlapTranslator *translator, Node *node)
{
	Builtin call = builtin_call(node);
	OlapExpr *expr = NULL;

	if (call.args == NIL)
		return NULL;
	if (IsA(node, OpExpr))
		expr = translate_comparison(translator, (OpExpr *) node);
	if (expr == NULL)
		expr = translate_number_function(translator, node, call);
	if (expr == NULL)
		expr = translate_text_function(translator, node, call);
	return expr != NULL ? expr : translate_time_function(translator, node, call);
}

OlapExpr *
translate_natively(OlapTranslator *translator, Node *node)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	OlapExpr *time_call = evaluates_all_arguments(node) && !expression_returns_set(node)
							  ? translate_time_call(translator, node)
							  : NULL;

	if (time_call != NULL)
		return time_call;
	switch (nodeTag(node))
	{
		case T_Var:
			return translate_input((Var *) node);
		case T_Const:
			return translate_constant((Const *) node);
		case T_BoolExpr:
			return translate_logic(translator, (BoolExpr *) node);
		case T_NullTest:
			return translate_null_test(translator, (NullTest *) node);
		case T_BooleanTest:
			return translate_boolean_test(translator, (BooleanTest *) node);
		case T_CaseExpr:
			return translate_case(translator, (CaseExpr *) node);
		case T_CoalesceExpr:
			return build_node(OLAP_EXPR_COALESCE, engine_type_of(node),
							  translate_nodes(translator, ((CoalesceExpr *) node)->args));
		case T_MinMaxExpr:
			return translate_extreme(translator, (MinMaxExpr *) node);
		case T_NullIfExpr:
			return translate_pairwise(translator, OLAP_EXPR_NULL_IF, (OpExpr *) node);
		case T_DistinctExpr:
			return translate_pairwise(translator, OLAP_EXPR_IS_DISTINCT, (OpExpr *) node);
		case T_ScalarArrayOpExpr:
			return translate_array_comparison(translator, (ScalarArrayOpExpr *) node);
		case T_RelabelType:
			return translate_coercion(translator, node, (Node *) ((RelabelType *) node)->arg);
		case T_CoerceViaIO:
			return translate_coercion(translator, node, (Node *) ((CoerceViaIO *) node)->arg);
		default:
			return translate_builtin(translator, node);
	}
}

/* Comparisons of a column are left to the other indexes. A LIKE may begin with two of those. */
static void
attach_search(const OlapTranslator *translator, Node *node, OlapExpr *expr)
{
	if (expr->kind == OLAP_EXPR_AND && IsA(node, OpExpr))
		expr = unconstify(OlapExpr *, expr->args[expr->arg_count - 1]);
	if (expr->arg_count == 0 || expr->search != NULL ||
		((expr->kind == OLAP_EXPR_COMPARE || expr->kind == OLAP_EXPR_IN) &&
		 expr->args[0]->kind == OLAP_EXPR_INPUT))
		return;
	expr->search = find_search(translator->searched, node);
}

OlapExpr *
translate_node(OlapTranslator *translator, Node *node)
{
	OlapExpr *expr = translate_natively(translator, node);

	if (expr == NULL)
		expr = translate_as_call(translator, node);
	if (translator->searched != NULL && expr->type == OLAP_BOOL)
		attach_search(translator, node, expr);
	return expr;
}

List *
translate_nodes(OlapTranslator *translator, List *nodes)
{
	List *translated = NIL;
	ListCell *cell;

	foreach(cell, nodes)
		translated = lappend(translated, translate_node(translator, lfirst(cell)));
	return translated;
}

OlapExpr *
translate_as_function(OlapTranslator *translator, Node *node, OlapFunction function, List *args)
{
	OlapExpr *expr =
		build_node(OLAP_EXPR_FUNCTION, engine_type_of(node), translate_nodes(translator, args));

	expr->function = function;
	expr->index = add_host_function(translator, node, args);
	return expr;
}

const OlapExpr *
olap_translate(OlapTranslator *translator, Expr *expr)
{
	MemoryContext previous = MemoryContextSwitchTo(translator->memory);
	const OlapExpr *translated =
		translate_node(translator, prepare_expression(translator, expr, false));

	MemoryContextSwitchTo(previous);
	return translated;
}

OlapExprList
olap_translate_list(OlapTranslator *translator, List *expressions)
{
	int count = list_length(expressions);
	const OlapExpr **items = palloc(count * sizeof(OlapExpr *));

	for (int i = 0; i < count; i++)
		items[i] = olap_translate(translator, list_nth(expressions, i));
	return (OlapExprList){.items = items, .count = count};
}
