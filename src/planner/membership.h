/*
 * `x IN (SELECT ...)` where PostgreSQL makes no join of it: under NOT, OR or CASE.
 */
#pragma once

#include "postgres.h"

#include "planner/pushdown.h"

/*
 * For a table's scan: takes over its local_quals as mark joins and filters, if such subqueries are
 * all that kept them from the engine. Otherwise it changes nothing.
 */
extern void push_memberships(PlannerInfo *root, Pushdown *pushdown);
