/*
 * Conditions: which of them the engine tests, and in what order.
 */
#pragma once

#include "postgres.h"

#include "planner/pushdown.h"

/*
 * Divides `conditions`, which are RestrictInfos or bare expressions, between the engine and
 * `local_quals`. Returns the engine's, rewritten and in the order that PostgreSQL would test them.
 */
extern List *divide_conditions(PlannerInfo *root, Pushdown *pushdown, List *conditions);

/* The same, with the engine's share in a new filter step. */
extern void push_filter(PlannerInfo *root, Pushdown *pushdown, List *conditions);
