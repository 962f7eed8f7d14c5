/*
 * From a Pushdown to a path, and from the chosen path to a plan node.
 */
#pragma once

#include "postgres.h"

#include "nodes/plannodes.h"

#include "planner/pushdown.h"

/* An unordered path of `rel` that yields `rows` rows of `target`. */
extern Path *make_pushed_path(PlannerInfo *root, RelOptInfo *rel, PathTarget *target,
							  Pushdown *pushdown, double rows);

/* FdwRoutine's GetForeignPlan. */
extern ForeignScan *make_foreign_plan(PlannerInfo *root, RelOptInfo *rel, Oid relation,
									  ForeignPath *path, List *target_list, List *scan_clauses,
									  Plan *outer_plan);
