/*
 * The join drops a row that has no group, and may compute groups and pairs that no row asks for. So
 * the condition must not hold for an aggregate of no rows, and no part of it may be able to fail.
 */
#include "planner/decorrelate.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "parser/parse_oper.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"

#include "bridge/codec.h"
#include "bridge/settings.h"
#include "bridge/virtual_columns.h"
#include "executor/aggregate_call.h"
#include "expression/comparison.h"
#include "planner/join_key.h"
#include "store/table.h"

/* A subquery while it becomes relation `index` of the query around it. */
typedef struct Grouped
{
	Query *query;
	int index;
	List *names;
} Grouped;

static planner_hook_type previous_planner_hook;

static List *
conjuncts_of(Node *condition)
{
	List *all = NIL;
	ListCell *cell;

	if (!is_andclause(condition))
		return condition != NULL ? list_make1(condition) : NIL;
	foreach(cell, ((BoolExpr *) condition)->args)
		all = list_concat(all, conjuncts_of(lfirst(cell)));
	return all;
}

static bool
is_column_of_level(Node *node, Index level)
{
	node = IsA(node, RelabelType) ? (Node *) ((RelabelType *) node)->arg : strip_exact_cast(node);
	return IsA(node, Var) && ((Var *) node)->varlevelsup == level && ((Var *) node)->varattno > 0;
}

static bool
is_harmless_aggregate(const Aggref *call)
{
	AggregateCall parts;

	if (call->agglevelsup != 0 || call->aggfilter != NULL || call->aggorder != NIL ||
		!recognize_aggregate(call, &parts) || parts.argument == NULL ||
		!is_column_of_level((Node *) parts.argument, 0))
		return false;

	OlapType type = codec_engine_type(exprType((Node *) parts.argument));
	bool may_overflow = type == OLAP_FLOAT32 || type == OLAP_FLOAT64;

	return parts.kind == OLAP_MIN || parts.kind == OLAP_MAX ||
		   ((parts.kind == OLAP_SUM || parts.kind == OLAP_AVG) && !may_overflow);
}

static bool
reads_rows(Node *node, void *context)
{
	return node != NULL && (IsA(node, Var) || IsA(node, Aggref) || IsA(node, SubLink) ||
							expression_tree_walker(node, reads_rows, context));
}

/* True if no row makes it fail, and it is NULL whenever a column or aggregate in it is. */
static bool
is_harmless(Node *node)
{
	Comparison comparison;

	node = strip_exact_cast(node);
	if (!reads_rows(node, NULL))
		return !contain_volatile_functions(node);
	if (IsA(node, Aggref))
		return is_harmless_aggregate((Aggref *) node);
	if (!IsA(node, OpExpr))
		return is_column_of_level(node, 0);

	const OpExpr *call = (OpExpr *) node;
	Oid function = call->opfuncid;

	return (recognize_comparison(node, &comparison) || function == F_NUMERIC_MUL ||
			function == F_NUMERIC_ADD || function == F_NUMERIC_SUB) &&
		   is_harmless(linitial(call->args)) && is_harmless(lsecond(call->args));
}

static bool
only_aggregates_a_table(const Query *query)
{
	if (!query->hasAggs || query->hasSubLinks || query->hasWindowFuncs || query->hasTargetSRFs ||
		query->cteList != NIL || query->groupClause != NIL || query->groupingSets != NIL ||
		query->havingQual != NULL || query->distinctClause != NIL || query->sortClause != NIL ||
		query->limitCount != NULL || query->limitOffset != NULL ||
		list_length(query->rtable) != 1 || list_length(query->targetList) != 1)
		return false;

	const RangeTblEntry *table = linitial(query->rtable);
	Node *result = (Node *) linitial_node(TargetEntry, query->targetList)->expr;

	/* Virtual columns are still plain ones here, but become expressions, which may fail. */
	return table->rtekind == RTE_RELATION && table_is_olap(table->relid) &&
		   !has_virtual_columns(table->relid) && contain_aggs_of_level(result, 0) &&
		   is_harmless(result);
}

/* For `column = outer column`, the position of the subquery's own operand. Otherwise -1. */
static int
correlated_operand(Node *condition)
{
	const OpExpr *equality = (OpExpr *) condition;

	for (int own = 0; own < 2 && equality_needs_no_cast(equality); own++)
	{
		if (is_column_of_level(list_nth(equality->args, own), 0) &&
			is_column_of_level(list_nth(equality->args, 1 - own), 1))
			return own;
	}
	return -1;
}

static bool
is_correlated_by_equalities(const Query *query)
{
	bool is_correlated = false;
	ListCell *cell;

	foreach(cell, conjuncts_of(query->jointree->quals))
	{
		Node *condition = lfirst(cell);

		if (correlated_operand(condition) >= 0)
			is_correlated = true;
		else if (contain_vars_of_level(condition, 1) || contain_volatile_functions(condition) ||
				 (!is_harmless(condition) && contain_leaked_vars(condition)))
			return false;
	}
	return is_correlated;
}

/* Returns the column as the query around it sees it. */
static Var *
add_column(Grouped *grouped, Expr *value)
{
	int number = list_length(grouped->names) + 1;
	char *name = psprintf("column%d", number);
	TargetEntry *entry = makeTargetEntry(value, (AttrNumber) number, name, false);

	grouped->query->targetList = lappend(grouped->query->targetList, entry);
	grouped->names = lappend(grouped->names, makeString(name));
	return makeVarFromTargetEntry(grouped->index, entry);
}

static Var *
add_key(Grouped *grouped, Expr *key)
{
	Var *column = add_column(grouped, key);
	SortGroupClause *clause = makeNode(SortGroupClause);

	clause->tleSortGroupRef = column->varattno;
	llast_node(TargetEntry, grouped->query->targetList)->ressortgroupref = column->varattno;
	get_sort_group_operators(column->vartype, false, true, false, &clause->sortop, &clause->eqop,
							 NULL, &clause->hashable);
	grouped->query->groupClause = lappend(grouped->query->groupClause, clause);
	return column;
}

static Node *
replace_aggregates(Node *node, Grouped *grouped)
{
	if (node != NULL && IsA(node, Aggref))
		return (Node *) add_column(grouped, (Expr *) node);
	return expression_tree_mutator(node, replace_aggregates, grouped);
}

/* Moves the subquery to the FROM clause. Returns what stands for it, and adds to `equalities`. */
static Node *
join_subquery(Query *outer, Query *inner, List **equalities)
{
	Grouped grouped = {.query = inner, .index = list_length(outer->rtable) + 1};
	Node *result = (Node *) linitial_node(TargetEntry, inner->targetList)->expr;
	List *filters = NIL;
	ListCell *cell;

	inner->targetList = NIL;
	foreach(cell, conjuncts_of(inner->jointree->quals))
	{
		int own = correlated_operand(lfirst(cell));

		if (own < 0)
		{
			filters = lappend(filters, lfirst(cell));
			continue;
		}

		OpExpr *equality = copyObject(lfirst_node(OpExpr, cell));
		ListCell *operand = list_nth_cell(equality->args, own);

		IncrementVarSublevelsUp((Node *) equality, -1, 1);
		lfirst(operand) = add_key(&grouped, lfirst(operand));
		*equalities = lappend(*equalities, equality);
	}
	inner->jointree->quals = filters != NIL ? (Node *) make_ands_explicit(filters) : NULL;
	result = replace_aggregates(result, &grouped);

	RangeTblEntry *entry = makeNode(RangeTblEntry);
	RangeTblRef *reference = makeNode(RangeTblRef);

	entry->rtekind = RTE_SUBQUERY;
	entry->subquery = inner;
	entry->eref = makeAlias("grouped", grouped.names);
	entry->inFromCl = true;
	reference->rtindex = grouped.index;
	outer->rtable = lappend(outer->rtable, entry);
	outer->jointree->fromlist = lappend(outer->jointree->fromlist, reference);
	return result;
}

static void
decorrelate_comparison(Query *query, Node *condition, List **equalities)
{
	Comparison comparison;

	if (!IsA(condition, OpExpr) || !recognize_comparison(condition, &comparison))
		return;

	List *operands = ((OpExpr *) condition)->args;

	for (int i = 0; i < 2; i++)
	{
		SubLink *link = list_nth(operands, i);

		if (IsA(link, SubLink) && link->subLinkType == EXPR_SUBLINK &&
			is_harmless(list_nth(operands, 1 - i)) &&
			only_aggregates_a_table((Query *) link->subselect) &&
			is_correlated_by_equalities((Query *) link->subselect))
			lfirst(list_nth_cell(operands, i)) =
				join_subquery(query, (Query *) link->subselect, equalities);
	}
}

static bool
decorrelate(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, decorrelate, context);

	Query *query = (Query *) node;
	List *equalities = NIL;
	ListCell *cell;

	query_tree_walker(query, decorrelate, context, QTW_IGNORE_JOINALIASES);
	if (!query->hasSubLinks || query->commandType != CMD_SELECT || query->rowMarks != NIL)
		return false;

	List *conditions = conjuncts_of(query->jointree->quals);

	foreach(cell, conditions)
		decorrelate_comparison(query, lfirst(cell), &equalities);
	if (equalities != NIL)
		query->jointree->quals = (Node *) make_ands_explicit(list_concat(conditions, equalities));
	return false;
}

static PlannedStmt *
plan_query(Query *query, const char *text, int options, ParamListInfo parameters)
{
	if (olap_enable_pushdown)
		decorrelate((Node *) query, NULL);
	return (previous_planner_hook != NULL ? previous_planner_hook
										  : standard_planner)(query, text, options, parameters);
}

void
decorrelate_install_hook(void)
{
	previous_planner_hook = planner_hook;
	planner_hook = plan_query;
}
