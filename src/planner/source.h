/*
 * What a query's FROM clause yields, when the engine can yield it.
 */
#pragma once

#include "postgres.h"

#include "planner/pushdown.h"

/*
 * The Pushdown for the input of a stage such as grouping, or NULL. Besides a table or an earlier
 * stage, that input may be a subquery, or one of the joins in join.h.
 */
extern Pushdown *pushdown_of_input(PlannerInfo *root, RelOptInfo *input);
