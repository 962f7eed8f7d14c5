/*
 * An inner join of a parent with other tables, its sides. Each leaf's query joins them again.
 */
#pragma once

#include "postgres.h"

#include "partitions/family.h"

/* For the input of a grouping: the parent's family with its `sides`, or NULL if it is no such join.
 */
extern const Family *star_find(PlannerInfo *root, const RelOptInfo *join);

/* The conditions over several tables, or none, in terms of the parent's query. */
extern List *star_join_clauses(const Family *family);

/* In place: the leaf becomes table 1 of its own query, and the sides follow it. */
extern void star_renumber(const Family *family, const Leaf *leaf, Node *expression);
