/*
 * Pushing down a set-returning call, such as unnest(tags). Each returns why it cannot, or NULL.
 */
#pragma once

#include "postgres.h"

#include "planner/pushdown.h"

/* Adds a row for each result of `call`, and a column for them that the query knows as `name`. */
extern const char *push_unnest(Pushdown *pushdown, FuncExpr *call, Expr *name);

/* The same for the call in `expressions`, if they have one that is not a column yet. */
extern const char *push_set_calls(Pushdown *pushdown, List *expressions);
