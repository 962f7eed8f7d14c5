/*
 * postgres_fdw keeps an expression on the coordinator if it is not immutable, and then fetches
 * every row. That would hit nearly all queries over time, so these are restated in forms that it
 * sends.
 */
#pragma once

#include "postgres.h"

#include "nodes/pathnodes.h"

/* The values that the coordinator computes once, for all shards of a query. */
typedef struct RemoteValues RemoteValues;

extern RemoteValues *remote_values_create(PlannerInfo *root);

/* An expression with the same value, wherever it then runs. */
extern Node *remote_form(RemoteValues *values, Node *expression);

/* Parameters are computed before they are sent. True if one may fail that a CASE would skip. */
extern bool remote_form_may_fail_early(Node *expression);
