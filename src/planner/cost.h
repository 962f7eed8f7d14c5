/*
 * What the engine's work costs, in the planner's units.
 */
#pragma once

#include "postgres.h"

#include "planner/pushdown.h"

extern Cost cost_in_engine(double rows, int operations);

/* Of a scan that an index or pruning leads to `rows` rows. */
extern Cost cost_of_lookup(int segments, double rows, int columns);

/* Lowers the cost and the rows, for a scan that keeps only `keys` of a column's values. */
extern void cost_key_filter(Pushdown *pushdown, double keys, double distinct_values,
							bool searchable);

/* Charges for the join that is the top step, while `rows` is still that of its input. */
extern void cost_join(Pushdown *pushdown, Cost side_cost, double side_rows, int side_width);

/* All that the rows cost before they are handed out. */
extern Cost cost_of_yielding(const Pushdown *pushdown);

/* Estimates are rough, and wrong without statistics, so a close choice goes to the engine. */
extern bool cost_is_clearly_higher(Cost pushed, Cost other);

/* Sets the costs of a path that hands out the rows of `pushdown` and computes its own target. */
extern void cost_pushed_path(PlannerInfo *root, Path *path, const Pushdown *pushdown);
