/*
 * Which aggregate calls the engine computes exactly as PostgreSQL does.
 */
#pragma once

#include "postgres.h"

#include "planner/pushdown.h"

/* Rewrites the call's arguments over the columns of `pushdown`. Returns why it cannot, or NULL. */
extern const char *rewrite_aggregate(const Pushdown *pushdown, const Aggref *call,
									 Aggref **rewritten);
