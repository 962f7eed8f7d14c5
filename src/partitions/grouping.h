/*
 * GROUP BY, aggregates and DISTINCT, computed for each leaf and then merged. The functions that
 * plan set `*path` and return NULL, or return why they cannot.
 */
#pragma once

#include "postgres.h"

#include "partitions/leaf_query.h"

extern const char *plan_grouping(const Family *family, RelOptInfo *output, Path **path);
extern const char *plan_distinct(const Family *family, RelOptInfo *output, Path **path);

/* Fills in the query's own grouping, if no group spans two leaves and so nothing needs merging. */
extern bool group_within_leaves(const Family *family, LeafQuery *query);
