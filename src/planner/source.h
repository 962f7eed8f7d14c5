/*
 * What a query's FROM clause yields, when the engine can yield it.
 */
#pragma once

#include "postgres.h"

#include "planner/pushdown.h"

/*
 * The Pushdown for the input of a join or of a stage such as grouping, or NULL. That input may be a
 * table, a join, an earlier stage or a subquery.
 */
extern Pushdown *pushdown_of_input(PlannerInfo *root, RelOptInfo *rel);
