#include "partitions/grouping.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/prep.h"
#include "optimizer/tlist.h"
#include "rewrite/rewriteManip.h"

#include "planner/split.h"

/* The aggregation that makes one row of the leaves' rows for a group. */
typedef struct Merge
{
	RelOptInfo *output;
	List *clauses;
	PathTarget *target;
	List *having;
	bool has_distinct_calls;
	AggClauseCosts costs;
	double groups;
} Merge;

/* From version 16, the input of a window function lacks the keys that a condition decides. */
static bool
has_keys(const PathTarget *target, List *clauses)
{
	List *entries = make_tlist_from_pathtarget(unconstify(PathTarget *, target));
	Bitmapset *references = NULL;
	ListCell *cell;

	foreach(cell, entries)
		references =
			bms_add_member(references, (int) lfirst_node(TargetEntry, cell)->ressortgroupref);
	foreach(cell, clauses)
	{
		if (!bms_is_member((int) lfirst_node(SortGroupClause, cell)->tleSortGroupRef, references))
			return false;
	}
	return true;
}

bool
group_within_leaves(const Family *family, LeafQuery *query)
{
	const Query *parse = family->root->parse;

	query->group_clauses = parse->groupClause;
	query->having = (List *) parse->havingQual;
	return parse->groupingSets == NIL && parse->constraintDeps == NIL &&
		   has_keys(query->target, parse->groupClause) &&
		   (parse->groupClause != NIL ||
			contain_agg_clause((Node *) list_make2(query->target->exprs, query->having))) &&
		   family_keeps_groups_whole(family, parse->groupClause);
}

/* From version 18 on, a key is marked as nullable where grouping sets have been applied. */
static Expr *
before_grouping(const PlannerInfo *root, Expr *key)
{
#if PG_VERSION_NUM >= 180000
	if (root->parse->groupingSets != NIL && root->parse->hasGroupRTE)
		return (Expr *) remove_nulling_relids((Node *) key, bms_make_singleton(root->group_rtindex),
											  NULL);
#endif
	return key;
}

/* The keys, the arguments of DISTINCT aggregates as further keys, and the parts. */
static LeafQuery
query_for_parts(const PlannerInfo *root, List *clauses, const Split *split)
{
	LeafQuery query = {.target = create_empty_pathtarget(), .group_clauses = list_copy(clauses)};
	Index last_reference = 0;
	ListCell *cell;
	ListCell *key;

	foreach(cell, root->processed_tlist)
		last_reference = Max(last_reference, lfirst_node(TargetEntry, cell)->ressortgroupref);
	foreach(cell, clauses)
	{
		const TargetEntry *entry = get_sortgroupclause_tle(lfirst(cell), root->processed_tlist);

		add_column_to_pathtarget(query.target, before_grouping(root, entry->expr),
								 entry->ressortgroupref);
	}
	forboth(cell, split->extra_clauses, key, split->extra_keys)
	{
		SortGroupClause *clause = lfirst(cell);

		clause->tleSortGroupRef = ++last_reference;
		add_column_to_pathtarget(query.target, lfirst(key), last_reference);
		query.group_clauses = lappend(query.group_clauses, clause);
	}
	foreach(cell, split->parts)
		add_column_to_pathtarget(query.target, lfirst(cell), 0);
	return query;
}

/* An Agg node needs its calls numbered from zero, so they are numbered apart from the query's. */
static void
number_aggregates(const PlannerInfo *root, Merge *merge)
{
	PlannerInfo apart = *root;

	apart.agginfos = apart.aggtransinfos = NIL;
	preprocess_aggrefs(&apart, (Node *) list_make2(merge->target->exprs, merge->having));
	get_agg_clause_costs(&apart, AGGSPLIT_SIMPLE, &merge->costs);
}

static Path *
sorted(PlannerInfo *root, const Merge *merge, Path *rows, List *pathkeys)
{
	return pathkeys != NIL ? (Path *) create_sort_path(root, merge->output, rows, pathkeys, -1)
						   : rows;
}

/* Takes over the way through the sets that PostgreSQL has chosen for the unmerged rows. */
static Path *
merge_grouping_sets(PlannerInfo *root, const Merge *merge, Path *rows)
{
	const GroupingSetsPath *model = linitial_node(GroupingSetsPath, merge->output->pathlist);

	if (model->aggstrategy != AGG_HASHED)
		rows = sorted(root, merge, rows, root->group_pathkeys);

	Path *path = (Path *) create_groupingsets_path(root, merge->output, rows, merge->having,
												   model->aggstrategy, model->rollups, &merge->costs
#if PG_VERSION_NUM < 160000
												   ,
												   merge->groups
#endif
	);

	path->pathtarget = merge->target;
	return path;
}

static Path *
merge_groups(PlannerInfo *root, const Merge *merge, Path *rows)
{
	AggStrategy strategy = merge->clauses == NIL ? AGG_PLAIN : AGG_HASHED;

	if (strategy == AGG_HASHED && grouping_is_sortable(merge->clauses) &&
		(merge->has_distinct_calls || !enable_hashagg || !grouping_is_hashable(merge->clauses)))
	{
		strategy = AGG_SORTED;
		rows = sorted(root, merge, rows,
					  make_pathkeys_for_sortclauses(root, merge->clauses, root->processed_tlist));
	}
	return (Path *) create_agg_path(root, merge->output, rows, merge->target, strategy,
									AGGSPLIT_SIMPLE, merge->clauses, merge->having, &merge->costs,
									merge->groups);
}

/*
 * Later stages look for the query's own aggregates among their input's columns. An Append names
 * its columns whatever its member calls them, and with one member it leaves no node in the plan.
 */
static Path *
rename_columns(PlannerInfo *root, RelOptInfo *output, Path *path)
{
	Path *renamed =
		(Path *) create_append_path(root, output, list_make1(path), NIL, NIL, NULL, 0, false, -1);

	renamed->pathkeys = NIL;
	return renamed;
}

const char *
plan_grouping(const Family *family, RelOptInfo *output, Path **path)
{
	PlannerInfo *root = family->root;
	const Query *parse = root->parse;
	const Path *unpushed = linitial(output->pathlist);
	LeafQuery query = {.target = output->reltarget};

	if (group_within_leaves(family, &query) && leaf_query_refusal(family, &query) == NULL)
	{
		*path = leaf_query_plan(family, family->leaves, &query);
		return NULL;
	}

	Split split = {0};
	Merge merge = {
		.output = output,
		.clauses = parse->groupClause,
		.target = copy_pathtarget(output->reltarget),
		.having = split_aggregates(&split, (List *) parse->havingQual),
		.groups = unpushed->rows,
	};

	merge.target->exprs = split_aggregates(&split, merge.target->exprs);
	merge.has_distinct_calls = split.extra_keys != NIL;
	query = query_for_parts(root, merge.clauses, &split);
	if (split.refusal != NULL)
		return split.refusal;
	if (query.target->exprs == NIL || (parse->groupingSets && !IsA(unpushed, GroupingSetsPath)))
		return "it reads no row";
	if (parse->constraintDeps != NIL)
		return "it selects a column that depends on a primary key";
	if (reads_ungrouped_column((Node *) output->reltarget->exprs,
							   get_sortgrouplist_exprs(parse->groupClause, root->processed_tlist)))
		return "it selects a part of a key";

	const char *refusal = leaf_query_refusal(family, &query);

	if (refusal != NULL)
		return refusal;
	set_pathtarget_cost_width(root, query.target);
	number_aggregates(root, &merge);

	Path *rows = leaf_query_plan(family, family->leaves, &query);

	*path = rename_columns(root, output,
						   parse->groupingSets != NIL ? merge_grouping_sets(root, &merge, rows)
													  : merge_groups(root, &merge, rows));
	return NULL;
}

const char *
plan_distinct(const Family *family, RelOptInfo *output, Path **path)
{
	const Query *parse = family->root->parse;
	const Path *unpushed = linitial(output->pathlist);
	LeafQuery query = {.target = unpushed->pathtarget, .group_clauses = parse->distinctClause};
	Merge merge = {
		.output = output,
		.clauses = parse->distinctClause,
		.target = unpushed->pathtarget,
		.groups = unpushed->rows,
	};
	const char *refusal = parse->hasDistinctOn ? "DISTINCT ON picks rows by their order"
											   : leaf_query_refusal(family, &query);

	if (refusal != NULL)
		return refusal;
	*path = leaf_query_plan(family, family->leaves, &query);
	if (!family_keeps_groups_whole(family, merge.clauses))
		*path = merge_groups(family->root, &merge, *path);
	return NULL;
}
