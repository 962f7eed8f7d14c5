/*
 * Engine expressions for the scans that no SQL asked for. They are in the current memory context,
 * as after an error a job outlives the stack.
 */
#pragma once

#include "nodes/pg_list.h"

#include "engine/olap_engine.h"

extern OlapExpr *plain_input(OlapType type, int index);
/* Compares an input with a constant of its type, which is held as an integer. */
extern OlapExpr *plain_comparison(OlapExpr *input, OlapComparison comparison, int64 value);
/* Such as OLAP_EXPR_OR or OLAP_EXPR_IS_NULL. */
extern OlapExpr *plain_condition(OlapExprKind kind, List *arguments);
extern OlapExprList plain_list(List *expressions);
