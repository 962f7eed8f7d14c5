#include "planner/source.h"

#include "access/sysattr.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"

#include "planner/filter.h"
#include "planner/unnest.h"

/* Is the subquery's column used by the query around it? */
static bool
is_column_used(const RelOptInfo *rel, const Bitmapset *filtered, AttrNumber number)
{
	return !bms_is_empty(rel->attr_needed[number - rel->min_attr]) ||
		   bms_is_member(number - FirstLowInvalidHeapAttributeNumber, filtered);
}

static const char *
subquery_refusal(const RangeTblEntry *entry, const PlannerInfo *inner, const Pushdown *pushdown)
{
	const Query *query = inner->parse;

	if (entry->security_barrier)
		return "it is outside a security barrier";
	if (query->limitCount != NULL || query->limitOffset != NULL)
		return "it follows a subquery's limit";
	if (inner->init_plans != NIL || query->cteList != NIL)
		return "it follows a subquery that has subqueries of its own";
	if (pushdown->sides != NIL)
		return "it follows a subquery that has a join";
	if (contain_volatile_functions((Node *) inner->processed_tlist))
		return "it follows a subquery with a volatile function";
	return NULL;
}

/* Projects the subquery's select list, and names its columns as the query around it does. */
static const char *
project_subquery(const RelOptInfo *rel, Pushdown *pushdown)
{
	Bitmapset *filtered = NULL;
	List *inner_columns = NIL;
	List *outer_columns = NIL;
	List *inputs;
	ListCell *cell;
	List *select_list = get_tlist_exprs(rel->subroot->processed_tlist, true);
	const char *refusal = NULL;

	if (rel->subroot->parse->sortClause == NIL)
		refusal = push_set_calls(pushdown, select_list);
	if (refusal == NULL)
		refusal = pushdown_find_inputs(pushdown, select_list, &inputs);
	if (refusal != NULL)
		return refusal;
	pull_varattnos((Node *) extract_actual_clauses(rel->baserestrictinfo, false), rel->relid,
				   &filtered);
	foreach(cell, rel->subroot->processed_tlist)
	{
		TargetEntry *entry = lfirst(cell);

		if (entry->resjunk || !is_column_used(rel, filtered, entry->resno))
			continue;
		inner_columns = lappend(inner_columns, entry->expr);
		outer_columns = lappend(outer_columns, makeVarFromTargetEntry((int) rel->relid, entry));
	}
	refusal = pushdown_project(pushdown, inner_columns);
	pushdown->columns = outer_columns;
	return refusal;
}

static Pushdown *
pushdown_of_subquery(PlannerInfo *root, RelOptInfo *rel)
{
	RelOptInfo *result = fetch_upper_rel(rel->subroot, UPPERREL_FINAL, NULL);
	const Pushdown *inner = pushdown_of(result);

	if (inner == NULL)
		return NULL;

	Pushdown *pushdown = pushdown_copy(inner);

	if (pushdown->blocker == NULL)
		pushdown->blocker =
			subquery_refusal(planner_rt_fetch(rel->relid, root), rel->subroot, inner);
	if (pushdown->blocker == NULL)
		pushdown->blocker = project_subquery(rel, pushdown);
	if (pushdown->blocker == NULL)
		push_filter(root, pushdown, rel->baserestrictinfo);
	pushdown->subqueries = lappend(list_copy(pushdown->subqueries), rel->subroot);
	pushdown->rows = rel->rows;
	return pushdown;
}

Pushdown *
pushdown_of_input(PlannerInfo *root, RelOptInfo *rel)
{
	if (IS_DUMMY_REL(rel))
		return NULL;
	if (rel->reloptkind == RELOPT_BASEREL && rel->rtekind == RTE_SUBQUERY && rel->subroot != NULL)
		return pushdown_of_subquery(root, rel);
	return pushdown_of(rel);
}
