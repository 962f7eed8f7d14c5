/*
 * Pushing down ORDER BY, LIMIT and OFFSET. Each returns why it cannot, or NULL.
 */
#pragma once

#include "postgres.h"

#include "planner/pushdown.h"

extern const char *push_sort(PlannerInfo *root, Pushdown *pushdown, const PathTarget *target);
extern const char *push_limit(PlannerInfo *root, Pushdown *pushdown,
							  const FinalPathExtraData *limit);
