/*
 * Parameterised scans, for the inner side of a nested loop.
 */
#pragma once

#include "postgres.h"

#include "planner/pushdown.h"

/* Adds a path for each set of relations whose join clauses can prune the table or use an index. */
extern void add_lookup_paths(PlannerInfo *root, RelOptInfo *rel);

/*
 * When the plan is made: adds a join clause to the Pushdown of such a path, with the outer rows'
 * values as parameters. False if PostgreSQL must test it.
 */
extern bool push_lookup_clause(PlannerInfo *root, Pushdown *pushdown, Expr *clause);
