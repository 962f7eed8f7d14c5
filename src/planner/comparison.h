/*
 * Whether the engine compares an expression's values as a clause asks. Each returns why not, or
 * NULL.
 */
#pragma once

#include "postgres.h"

#include "nodes/parsenodes.h"

/* By the type's own equality. */
extern bool is_groupable(const Node *key);

extern const char *equality_refusal(const Expr *key, const SortGroupClause *clause);
extern const char *order_refusal(const Expr *key, const SortGroupClause *clause);

/* For the order of the type's own < operator. */
extern const char *default_order_refusal(const Expr *key);
