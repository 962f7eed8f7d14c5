/*
 * What the engine's work costs, in the planner's units.
 */
#pragma once

#include "postgres.h"

#include "planner/pushdown.h"

extern Cost cost_in_engine(double rows, int operations);

/* Sets the costs of a path that hands out the rows of `pushdown` and computes its own target. */
extern void cost_pushed_path(PlannerInfo *root, Path *path, const Pushdown *pushdown);
