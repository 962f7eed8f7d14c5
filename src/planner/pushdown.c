#include "planner/pushdown.h"

#include "foreign/fdwapi.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "expression/pushable.h"
#include "planner/cost.h"
#include "planner/foreign_plan.h"

typedef struct ColumnSearch
{
	const Pushdown *pushdown;
	List *found;
	const char *refusal;
} ColumnSearch;

Pushdown *
pushdown_of(const RelOptInfo *rel)
{
	if (rel->fdwroutine == NULL || rel->fdwroutine->GetForeignPlan != make_foreign_plan)
		return NULL;
	return rel->fdw_private;
}

Pushdown *
pushdown_copy(const Pushdown *pushdown)
{
	Pushdown *copy = palloc(sizeof(Pushdown));

	*copy = *pushdown;
	return copy;
}

void
pushdown_attach(Pushdown *pushdown, RelOptInfo *rel)
{
	rel->serverid = pushdown->table->serverid;
	rel->fdwroutine = pushdown->table->fdwroutine;
	rel->fdw_private = pushdown;
}

bool
query_only_reads(const PlannerInfo *root)
{
	CmdType command = root->parse->commandType;

	return root->rowMarks == NIL && (command == CMD_SELECT || command == CMD_INSERT);
}

PlanStep *
pushdown_add_step(Pushdown *pushdown, OlapPlanKind kind, List *expressions, int operations)
{
	pushdown->step = make_step(kind, pushdown->step, expressions);
	pushdown->engine_cost += cost_in_engine(pushdown->rows, operations);
	return pushdown->step;
}

/* This and the next allocate beside what they change: a genetic search frees its trials' memory. */
void
pushdown_refuse(const Pushdown *pushdown, const char *what, const char *reason)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(pushdown->refusals));

	*pushdown->refusals =
		list_append_unique(*pushdown->refusals, makeString(psprintf("%s: %s", what, reason)));
	MemoryContextSwitchTo(caller);
}

void
pushdown_refuse_join(const Pushdown *pushdown, const char *reason)
{
	Pushdown *table = pushdown_of(pushdown->table);

	if (table->join_refusal == NULL)
		table->join_refusal = MemoryContextStrdup(GetMemoryChunkContext(table), reason);
}

static bool
same_column(const Node *column, const Node *expression)
{
	/* Not equal(), which also compares the marks of joins and grouping sets that may null one. */
	if (IsA(column, Var) && IsA(expression, Var))
		return ((const Var *) column)->varno == ((const Var *) expression)->varno &&
			   ((const Var *) column)->varattno == ((const Var *) expression)->varattno;
	if (IsA(column, PlaceHolderVar) && IsA(expression, PlaceHolderVar))
		return ((const PlaceHolderVar *) column)->phid ==
			   ((const PlaceHolderVar *) expression)->phid;
	return equal(column, expression);
}

int
pushdown_find_column(const Pushdown *pushdown, const Node *expression)
{
	ListCell *cell;

	/* As in setrefs.c, a constant is never taken from the input. */
	if (IsA(expression, Const))
		return -1;
	foreach(cell, pushdown->columns)
	{
		if (same_column(lfirst(cell), expression))
			return foreach_current_index(cell);
	}
	return -1;
}

/* For a node that is not among the columns: why it cannot be computed from them, or NULL. */
static const char *
why_not_computable(const Node *node)
{
	if (IsA(node, Var))
	{
		AttrNumber number = ((const Var *) node)->varattno;

		if (number == InvalidAttrNumber)
			return "it needs a whole row";
		return number < 0 ? "it needs a system column" : "it needs a column that the engine lacks";
	}
	if (IsA(node, Aggref) || IsA(node, GroupingFunc) || IsA(node, WindowFunc))
		return "it needs an aggregate that PostgreSQL computes";
	if ((IsA(node, FuncExpr) && ((const FuncExpr *) node)->funcretset) ||
		(IsA(node, OpExpr) && ((const OpExpr *) node)->opretset))
		return "it needs a set-returning function";
	return NULL;
}

static Node *
replace_columns(Node *node, ColumnSearch *search)
{
	if (node == NULL || search->refusal != NULL)
		return node;

	int position = pushdown_find_column(search->pushdown, node);

	if (position >= 0)
		return (Node *) make_input_column(position, (Expr *) node);
	if (IsA(node, PlaceHolderVar))
		return replace_columns((Node *) ((PlaceHolderVar *) node)->phexpr, search);
	if (IsA(node, SubPlan) || IsA(node, AlternativeSubPlan))
		search->refusal = "it has a subquery that runs for each row";
	else
		search->refusal = why_not_computable(node);
	return search->refusal != NULL ? node : expression_tree_mutator(node, replace_columns, search);
}

const char *
pushdown_rewrite(const Pushdown *pushdown, Expr *expression, Expr **rewritten)
{
	ColumnSearch search = {.pushdown = pushdown};

	*rewritten = (Expr *) replace_columns((Node *) expression, &search);
	if (search.refusal != NULL || IsA(*rewritten, Var))
		return search.refusal;
	return olap_expression_refusal(*rewritten);
}

const char *
pushdown_project(Pushdown *pushdown, List *expressions)
{
	List *projected = NIL;
	int computed = 0;
	ListCell *cell;

	foreach(cell, expressions)
	{
		Expr *rewritten;
		const char *refusal = pushdown_rewrite(pushdown, lfirst(cell), &rewritten);

		if (refusal != NULL)
			return refusal;
		projected = lappend(projected, rewritten);
		computed += IsA(rewritten, Var) ? 0 : 1;
	}
	pushdown_add_step(pushdown, OLAP_PLAN_PROJECT, projected, computed);
	pushdown->columns = expressions;
	return NULL;
}

static bool
collect_columns(Node *node, ColumnSearch *search)
{
	if (node == NULL)
		return false;

	int position = pushdown_find_column(search->pushdown, node);

	if (position >= 0)
	{
		search->found =
			list_append_unique_ptr(search->found, list_nth(search->pushdown->columns, position));
		return false;
	}
	search->refusal = why_not_computable(node);
	return search->refusal != NULL || expression_tree_walker(node, collect_columns, search);
}

const char *
pushdown_find_inputs(const Pushdown *pushdown, List *expressions, List **inputs)
{
	ColumnSearch search = {.pushdown = pushdown};

	collect_columns((Node *) expressions, &search);
	*inputs = search.found;
	return search.refusal;
}
