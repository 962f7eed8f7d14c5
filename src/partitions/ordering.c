#include "partitions/ordering.h"

#include "optimizer/pathnode.h"
#include "utils/fmgroids.h"

#include "partitions/grouping.h"
#include "planner/calls.h"

/* More than any table has, and small enough that a count and an offset can be added. */
#define ALL_ROWS (PG_INT64_MAX / 2)

static Expr *
at_most_all_rows(Node *count)
{
	return make_call(F_INT8SMALLER, list_make2(count, make_bigint(ALL_ROWS)));
}

/* The rows that the query's LIMIT and OFFSET read, or NULL if they may read all. */
static Node *
rows_wanted(const Query *parse)
{
	if (parse->limitCount == NULL || parse->limitOption == LIMIT_OPTION_WITH_TIES)
		return NULL;
	if (parse->limitOffset == NULL)
		return parse->limitCount;
	return (Node *) make_operation("+", at_most_all_rows(parse->limitCount),
								   at_most_all_rows(parse->limitOffset));
}

const char *
plan_ordering(const Family *family, const RelOptInfo *input, RelOptInfo *output, Path **path)
{
	PlannerInfo *root = family->root;
	const Query *parse = root->parse;
	PathTarget *result = ((Path *) linitial(output->pathlist))->pathtarget;
	List *in_order = family_leaves_in_order(family, linitial(parse->sortClause));
	LeafQuery query = {
		.target = input->cheapest_total_path->pathtarget,
		.sort_clauses = parse->sortClause,
		.limit = rows_wanted(parse),
	};

	if (input != family->parent && !group_within_leaves(family, &query))
		return "it follows a grouping that spans several partitions";
	if (parse->rowMarks != NIL)
		return "it counts rows after they are locked";
	if (parse->hasTargetSRFs)
		return "it needs a set-returning function";
	if (query.limit == NULL && in_order == NIL)
		return "it sorts all rows of several partitions";

	const char *refusal = leaf_query_refusal(family, &query);

	if (refusal != NULL)
		return refusal;

	/* Leaves that come in order need no sort, and those after the last row wanted never start. */
	Path *rows = leaf_query_plan(family, in_order != NIL ? in_order : family->leaves, &query);

	if (in_order == NIL)
		rows =
			(Path *) create_sort_path(root, output, rows, root->sort_pathkeys, root->limit_tuples);
	*path = (Path *) create_projection_path(root, output, rows, result);
	(*path)->pathkeys = root->sort_pathkeys;
	(*path)->parallel_safe = false;
	return NULL;
}
