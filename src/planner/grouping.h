/*
 * Pushing down GROUP BY, aggregates, HAVING and DISTINCT. Each returns why it cannot, or NULL.
 */
#pragma once

#include "postgres.h"

#include "planner/pushdown.h"

/* `groups` is the planner's estimate of the rows that come out. */
extern const char *push_grouping(PlannerInfo *root, Pushdown *pushdown, const PathTarget *target,
								 const GroupPathExtraData *clauses, double groups);
extern const char *push_distinct(PlannerInfo *root, Pushdown *pushdown, double groups);
