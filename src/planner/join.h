/*
 * The two joins that need no join operator in the engine:
 *
 *     FROM t, unnest(t.tags)
 *     FROM t JOIN (SELECT k FROM ... GROUP BY k ORDER BY ... LIMIT 10) top USING (k)
 *
 * The second, which is also what k IN (SELECT ... LIMIT 10) becomes, only filters t.
 */
#pragma once

#include "postgres.h"

#include "planner/pushdown.h"

/* Extends the Pushdown of `outer`. Returns false if the join is neither of the two. */
extern bool push_join(PlannerInfo *root, Pushdown *pushdown, RelOptInfo *outer, RelOptInfo *inner);
