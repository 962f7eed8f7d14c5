/*
 * PostgreSQL aggregates by partition only if asked to, and then through transition states, which
 * neither the engine nor postgres_fdw can yield. So each partition gets a query of its own here.
 */
#include "postgres.h"

#include "optimizer/pathnode.h"
#include "optimizer/planner.h"

#include "bridge/settings.h"
#include "partitions/grouping.h"
#include "partitions/ordering.h"
#include "partitions/partitions.h"
#include "partitions/shard.h"
#include "partitions/star.h"
#include "planner/cost.h"

static create_upper_paths_hook_type previous_upper_paths_hook;

/* The relation that the stage reads, which for a sort may lie below a grouping. */
static RelOptInfo *
scanned_relation(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input)
{
	int index;

	if (stage == UPPERREL_ORDERED && list_member_ptr(root->upper_rels[UPPERREL_GROUP_AGG], input) &&
		bms_get_singleton_member(root->all_baserels, &index))
		return find_base_rel(root, index);
	return input;
}

static void
plan_by_partition(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output)
{
	const Family *family = stage == UPPERREL_GROUP_AGG && input->reloptkind == RELOPT_JOINREL
							   ? star_find(root, input)
							   : family_find(root, scanned_relation(root, stage, input));
	Path *path = NULL;
	const char *refusal;

	if (family == NULL)
		return;
	if (stage == UPPERREL_GROUP_AGG)
		refusal = plan_grouping(family, output, &path);
	else if (stage == UPPERREL_DISTINCT)
		refusal = plan_distinct(family, output, &path);
	else
		refusal = plan_ordering(family, input, output, &path);
	/* Each leaf reads the sides of a join again. */
	if (refusal == NULL && family->sides != NIL &&
		cost_is_clearly_higher(path->total_cost, ((Path *) linitial(output->pathlist))->total_cost))
		refusal = "another plan for its join costs less";
	if (refusal != NULL)
	{
		family_refuse(family, stage == UPPERREL_ORDERED ? "sort" : "aggregate", refusal);
		return;
	}

	/* As for one table, estimates play no further part. */
	output->pathlist = list_make1(path);
	output->partial_pathlist = NIL;
	output->consider_parallel = false;
}

static void
add_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
				void *extra)
{
	if (previous_upper_paths_hook != NULL)
		previous_upper_paths_hook(root, stage, input, output, extra);
	if (!olap_enable_pushdown || output->pathlist == NIL)
		return;
	if (stage == UPPERREL_GROUP_AGG || stage == UPPERREL_DISTINCT ||
		(stage == UPPERREL_ORDERED && root->sort_pathkeys != NIL))
		plan_by_partition(root, stage, input, output);
	shard_prefer_remote_path(root, stage, input, output, extra);
}

void
partitions_install_hooks(void)
{
	previous_upper_paths_hook = create_upper_paths_hook;
	create_upper_paths_hook = add_upper_paths;
}
