#include "planner/ordering.h"

#include <math.h>

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"

#include "planner/comparison.h"

const char *
push_sort(PlannerInfo *root, Pushdown *pushdown, const PathTarget *target)
{
	List *orders = root->parse->sortClause;
	List *keys = NIL;
	List *carried;
	ListCell *cell;

	/* Only columns go through the sort: PostgreSQL computes the target for the rows that leave. */
	const char *refusal = pushdown_find_inputs(pushdown, target->exprs, &carried);

	if (refusal != NULL)
		return refusal;
	foreach(cell, orders)
	{
		Expr *key = (Expr *) get_sortgroupclause_expr(lfirst(cell), root->processed_tlist);
		int position = 0;

		if ((refusal = order_refusal(key, lfirst(cell))) != NULL)
			return refusal;
		carried = list_append_unique(carried, key);
		while (!equal(list_nth(carried, position), key))
			position++;
		keys = lappend(keys, make_input_column(position, key));
	}
	if ((refusal = pushdown_project(pushdown, carried)) != NULL)
		return refusal;

	double kept = root->limit_tuples > 0 ? Min(root->limit_tuples, pushdown->rows) : pushdown->rows;

	pushdown_add_step(pushdown, OLAP_PLAN_SORT, keys, (int) log2(kept + 1))->orders = orders;
	return NULL;
}

const char *
push_limit(PlannerInfo *root, Pushdown *pushdown, const FinalPathExtraData *limit)
{
	const Query *query = root->parse;
	List *bounds = list_make2(query->limitOffset, query->limitCount);
	Cost startup_cost = 0;
	Cost total_cost = 0;

	if (query->limitOption == LIMIT_OPTION_WITH_TIES)
		return "WITH TIES needs the rows past the limit";
	if (query->rowMarks != NIL)
		return "it counts rows after they are locked";
	if (contain_subplans((Node *) bounds))
		return "it has a subquery that runs for each row";
	if (query->limitOffset != NULL && contain_volatile_functions((Node *) root->processed_tlist))
		return "a volatile function must run for the rows that OFFSET skips";

	pushdown_add_step(pushdown, OLAP_PLAN_LIMIT, bounds, 0);

	double rows = pushdown->rows;

	adjust_limit_rows_costs(&pushdown->rows, &startup_cost, &total_cost, limit->offset_est,
							limit->count_est);
	if (!step_find(pushdown->step, OLAP_PLAN_GROUP) && !step_find(pushdown->step, OLAP_PLAN_SORT))
		pushdown->engine_cost *= pushdown->rows / rows;
	return NULL;
}
