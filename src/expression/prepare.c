/*
 * Readies a copy of an expression for translation: numbers its inputs, and computes the parts that
 * read none.
 *
 * A heap scan computes such a part only when a row reaches it, so computing it now must not raise
 * an error or run a subquery that no row would. A part that is not safe to try, or that fails, is
 * left in the tree and becomes a host call. The exception is what an index scan too computes before
 * it reads a row: the value that a filter compares with.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgrtab.h"
#include "utils/lsyscache.h"

#include "bridge/codec.h"
#include "expression/translator.h"
#include "terms/geo.h"

typedef struct Folding
{
	OlapTranslator *translator;
	List *scan_keys; /* the parts that may be computed even if they are not safe */
} Folding;

/* True if it reads an input, or the operand of a CASE or a coercion that lies above it. */
static bool
depends_on_row(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var) || IsA(node, CaseTestExpr))
		return true;
	if (IsA(node, CaseExpr) && ((CaseExpr *) node)->arg != NULL)
		return depends_on_row((Node *) ((CaseExpr *) node)->arg, context) ||
			   contain_var_clause(node);
	if (IsA(node, ArrayCoerceExpr))
		return depends_on_row((Node *) ((ArrayCoerceExpr *) node)->arg, context);
	return expression_tree_walker(node, depends_on_row, context);
}

static bool
is_plain_type(Oid type)
{
	if (type >= FirstGenbkiObjectId)
		return false;
	if (type == INTERVALOID || type == TIMEOID || type == BPCHAROID || type == NAMEOID ||
		type == JSONBOID || type == POINTOID || type == BOXOID ||
		codec_engine_type(type) != OLAP_OPAQUE)
		return true;

	Oid element = get_element_type(type);

	return OidIsValid(element) && is_plain_type(element);
}

static bool
is_not_compiled_in(Oid function, void *context)
{
	return function > fmgr_last_builtin_oid ||
		   fmgr_builtin_oid_index[function] == InvalidOidBuiltinMapping;
}

static bool
awaits_init_plan(const Param *param, const ExprContext *parameters)
{
	return param->paramkind == PARAM_EXEC &&
		   parameters->ecxt_param_exec_vals[param->paramid].execPlan != NULL;
}

/*
 * False if it is made only of the server's own functions of plain values. They hold no resources,
 * so their errors can be caught without a subtransaction.
 */
static bool
is_unsafe(Node *node, void *parameters)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param) && awaits_init_plan((Param *) node, parameters))
		return true;
	if (is_value_node(node) && !is_plain_type(exprType(node)))
		return true;
	return check_functions_in_node(node, is_not_compiled_in, NULL) ||
		   expression_tree_walker(node, is_unsafe, parameters);
}

ExprContext *
translator_econtext(OlapTranslator *translator)
{
	if (translator->econtext == NULL)
	{
		MemoryContext previous = MemoryContextSwitchTo(translator->memory);
		ExprContext *own = CreateStandaloneExprContext();

		own->ecxt_param_exec_vals = translator->parameters->ecxt_param_exec_vals;
		own->ecxt_param_list_info = translator->parameters->ecxt_param_list_info;
		/* An InitPlan leaves its result here, for the rest of the query. */
		own->ecxt_per_query_memory = translator->parameters->ecxt_per_query_memory;
		translator->econtext = own;
		MemoryContextSwitchTo(previous);
	}
	return translator->econtext;
}

Datum
olap_evaluate_now(OlapTranslator *translator, Expr *expr, bool *isnull)
{
	ParamListInfo bound = translator->parameters->ecxt_param_list_info;

	if (IsA(expr, Const))
	{
		*isnull = ((Const *) expr)->constisnull;
		return ((Const *) expr)->constvalue;
	}
	/* The usual case of a prepared statement, which needs no compiling. */
	if (IsA(expr, Param) && ((Param *) expr)->paramkind == PARAM_EXTERN && bound != NULL &&
		bound->paramFetch == NULL && ((Param *) expr)->paramid <= bound->numParams)
	{
		const ParamExternData *data = &bound->params[((Param *) expr)->paramid - 1];

		if (data->ptype == ((Param *) expr)->paramtype)
		{
			*isnull = data->isnull;
			return data->value;
		}
	}

	MemoryContext previous = MemoryContextSwitchTo(translator->memory);
	Datum datum = ExecEvalExpr(ExecInitExpr(expr, NULL), translator_econtext(translator), isnull);

	MemoryContextSwitchTo(previous);
	return datum;
}

static Node *
compute(OlapTranslator *translator, Node *node)
{
	Oid type = exprType(node);
	bool isnull;
	Datum datum = olap_evaluate_now(translator, (Expr *) node, &isnull);
	int16 length;
	bool by_value;

	get_typlenbyval(type, &length, &by_value);
	if (!isnull && length == -1)
		datum = PointerGetDatum(PG_DETOAST_DATUM_COPY(datum));
	return (Node *) makeConst(type, exprTypmod(node), exprCollation(node), length, datum, isnull,
							  by_value);
}

/* The node itself, if its values are at fault. */
static Node *
try_to_compute(OlapTranslator *translator, Node *node)
{
	MemoryContext memory = CurrentMemoryContext;
	Node *volatile result = node;

	PG_TRY();
	{
		result = compute(translator, node);
	}
	PG_CATCH();
	{
		int category = ERRCODE_TO_CATEGORY(geterrcode());

		if (category != ERRCODE_DATA_EXCEPTION && category != ERRCODE_FEATURE_NOT_SUPPORTED &&
			category != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION)
			PG_RE_THROW();
		MemoryContextSwitchTo(memory);
		FlushErrorState();
	}
	PG_END_TRY();
	return result;
}

static Node *
fold(Node *node, void *context)
{
	Folding *folding = context;
	OlapTranslator *translator = folding->translator;

	if (node == NULL || IsA(node, Const) || IsA(node, Var))
		return node;
	if (IsA(node, Param) && !awaits_init_plan((Param *) node, translator->parameters))
		return compute(translator, node);
	if (is_value_node(node) && !depends_on_row(node, NULL) && !expression_returns_set(node))
	{
		if (!is_unsafe(node, translator->parameters))
			return try_to_compute(translator, node);
		if (list_member_ptr(folding->scan_keys, node))
			return compute(translator, node);
	}
	return expression_tree_mutator(node, fold, context);
}

Node *
prepare_expression(OlapTranslator *translator, Expr *expr, bool is_filter)
{
	Node *node = copyObject((Node *) expr);
	Folding folding = {.translator = translator};

	if (is_filter && translator->has_rows && IsA(node, OpExpr))
		folding.scan_keys = ((OpExpr *) node)->args;
	if (is_filter && translator->has_rows && IsA(node, ScalarArrayOpExpr))
		folding.scan_keys = ((ScalarArrayOpExpr *) node)->args;
	if (is_filter && translator->has_rows && IsA(node, FuncExpr) &&
		is_geography_within(((FuncExpr *) node)->funcid))
		folding.scan_keys = ((FuncExpr *) node)->args;
	return fold(node, &folding);
}
