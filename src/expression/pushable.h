/* At plan time: what the engine can compute. */
#pragma once

#include "nodes/primnodes.h"

/* Deeper expressions stay with PostgreSQL, as the engine's stacks are of a fixed size. */
#define OLAP_MAX_EXPRESSION_DEPTH 200

/*
 * NULL if the expression can be pushed down; else the reason, as a static phrase for EXPLAIN such
 * as "volatile function". Its Vars are its inputs; the planner has replaced aggregates and the
 * like.
 */
extern const char *olap_expression_refusal(Expr *expr);

/* The same for a call of a set-returning function, such as unnest(column). */
extern const char *olap_set_call_refusal(Expr *call);
