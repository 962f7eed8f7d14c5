/*
 * Follows PostgreSQL's planner through a query's stages, and pushes down each one for as long as
 * all those before it were. A hook does this, because GetForeignUpperPaths is not called above a
 * subquery or a function.
 */
#include "planner/planner.h"

#include "optimizer/pathnode.h"
#include "optimizer/planner.h"
#include "optimizer/tlist.h"

#include "executor/direct_delete.h"
#include "executor/explain.h"
#include "executor/scan.h"
#include "executor/sides.h"
#include "planner/change.h"
#include "planner/cost.h"
#include "planner/decorrelate.h"
#include "planner/foreign_plan.h"
#include "planner/grouping.h"
#include "planner/join.h"
#include "planner/ordering.h"
#include "planner/scan_path.h"
#include "planner/source.h"

static create_upper_paths_hook_type previous_upper_paths_hook;

/* The stage's name in EXPLAIN, or NULL if there is nothing to do in it. */
static const char *
stage_name(const PlannerInfo *root, UpperRelationKind stage, const void *extra)
{
	switch (stage)
	{
		case UPPERREL_GROUP_AGG:
		case UPPERREL_DISTINCT:
			return "aggregate";
		case UPPERREL_WINDOW:
			return "window";
		case UPPERREL_ORDERED:
			return root->sort_pathkeys != NIL ? "sort" : NULL;
		default:
			return ((const FinalPathExtraData *) extra)->limit_needed ? "limit" : NULL;
	}
}

static const char *
push_stage(PlannerInfo *root, UpperRelationKind stage, Pushdown *pushdown, const PathTarget *target,
		   double rows, const void *extra)
{
	switch (stage)
	{
		case UPPERREL_GROUP_AGG:
			return push_grouping(root, pushdown, target, extra, rows);
		case UPPERREL_DISTINCT:
			return push_distinct(root, pushdown, rows);
		case UPPERREL_WINDOW:
			return "PostgreSQL computes window functions";
		case UPPERREL_ORDERED:
			return push_sort(root, pushdown, target);
		default:
			return push_limit(root, pushdown, extra);
	}
}

/*
 * Over one table the engine is the faster at any size. But a join reads all of its sides, where
 * PostgreSQL may look up a few rows.
 */
static bool
loses_to_another_join(const Path *pushed, const RelOptInfo *rel, const Pushdown *pushdown,
					  double wanted_rows)
{
	ListCell *cell;

	if (pushdown->sides == NIL || step_find(pushdown->step->input, OLAP_PLAN_SORT) != NULL)
		return false;
	foreach(cell, rel->pathlist)
	{
		const Path *other = lfirst(cell);
		double share = wanted_rows > 0 ? Min(wanted_rows / other->rows, 1) : 1;
		Cost cost = other->startup_cost + share * (other->total_cost - other->startup_cost);

#if PG_VERSION_NUM >= 180000
		if (other->disabled_nodes > pushed->disabled_nodes)
			continue;
#endif
		if (cost_is_clearly_higher(pushed->total_cost, cost))
			return true;
	}
	return false;
}

/* Makes the pushed path the relation's only one, or returns why not. */
static const char *
replace_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *rel, PathTarget *target,
			  Pushdown *pushdown)
{
	Path *path = make_pushed_path(root, rel, target, pushdown, pushdown->rows);

	if (loses_to_another_join(path, rel, pushdown,
							  stage == UPPERREL_ORDERED ? root->limit_tuples : -1))
		return "another plan for its join costs less";
	if (stage == UPPERREL_ORDERED || stage == UPPERREL_FINAL)
		path->pathkeys = root->sort_pathkeys;
	rel->pathlist = list_make1(path);
	rel->partial_pathlist = NIL;
	rel->consider_parallel = false;
	return NULL;
}

/* Returns the Pushdown for the stage's result, which is blocked if the stage is not pushed. */
static Pushdown *
plan_stage(PlannerInfo *root, UpperRelationKind stage, Pushdown *input, RelOptInfo *output,
		   const void *extra)
{
	const char *name = stage_name(root, stage, extra);

	if (name == NULL)
		return input;

	const Path *unpushed = linitial(output->pathlist);
	PathTarget *target = stage == UPPERREL_GROUP_AGG ? output->reltarget : unpushed->pathtarget;
	Pushdown *pushdown = pushdown_copy(input);
	const char *refusal = input->blocker;
	List *inputs;

	if (refusal == NULL)
		refusal = push_stage(root, stage, pushdown, target, unpushed->rows, extra);
	if (refusal == NULL)
		refusal = pushdown_find_inputs(pushdown, target->exprs, &inputs);
	if (refusal == NULL)
		refusal = replace_paths(root, stage, output, target, pushdown);
	if (refusal == NULL)
		return pushdown;

	pushdown_refuse(input, name, refusal);
	pushdown = pushdown_copy(input);
	if (pushdown->blocker == NULL)
		pushdown->blocker = psprintf("it follows the %s step that PostgreSQL runs", name);
	return pushdown;
}

static void
add_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input_rel,
				RelOptInfo *output_rel, void *extra)
{
	if (previous_upper_paths_hook != NULL)
		previous_upper_paths_hook(root, stage, input_rel, output_rel, extra);
	if (stage == UPPERREL_SETOP || stage == UPPERREL_PARTIAL_GROUP_AGG ||
		stage == UPPERREL_PARTIAL_DISTINCT || output_rel->pathlist == NIL)
		return;

	Pushdown *input = pushdown_of_input(root, input_rel);

	if (input == NULL)
		return;
	pushdown_attach(plan_stage(root, stage, input, output_rel, extra), output_rel);
}

void
planner_fill_routine(FdwRoutine *routine)
{
	routine->GetForeignRelSize = size_scan;
	routine->GetForeignPaths = add_scan_path;
	routine->GetForeignPlan = make_foreign_plan;
	routine->BeginForeignScan = begin_scan;
	routine->IterateForeignScan = iterate_scan;
	routine->RecheckForeignScan = recheck_scan;
	routine->ReScanForeignScan = restart_scan;
	routine->EndForeignScan = end_scan;
	routine->ExplainForeignScan = explain_scan;
	routine->AddForeignUpdateTargets = add_row_identity;
	routine->PlanDirectModify = plan_direct_delete;
	routine->BeginDirectModify = begin_direct_delete;
	routine->IterateDirectModify = run_direct_delete;
	routine->EndDirectModify = end_direct_delete;
	routine->ExplainDirectModify = explain_scan;
}

void
planner_install_hooks(void)
{
	previous_upper_paths_hook = create_upper_paths_hook;
	create_upper_paths_hook = add_upper_paths;
	join_install_hook();
	decorrelate_install_hook();
	RegisterCustomScanMethods(&sides_scan_methods);
}
