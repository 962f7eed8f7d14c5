/* A dimension's expression: checking it, and finding it in a query. */
#pragma once

#include "nodes/primnodes.h"
#include "pgtime.h"

#include "star/syntax.h"

typedef struct Dimension
{
	AttrNumber attnum;
	Expr *expression;        /* as the planner would leave it in a query */
	const pg_tz *zone;       /* on which its value depends, or NULL */
	List *zone_names;        /* the Consts with which it names zones */
	const char *named_zones; /* what they meant when it was read */
	uint64 fingerprint;
} Dimension;

/*
 * NULL if it is just the column, which `column` reads. Expects the settings and the role under
 * which definitions are read.
 */
extern Dimension *dimension_analyze(const DimensionSyntax *syntax, const char *value, Var *column,
									AttrNumber attnum);

/*
 * True if the expressions read input `position` only within the dimension's expression, or as the
 * whole argument of an aggregate without DISTINCT. A Var stands for input `varattno - 1`.
 */
extern bool dimension_covers(const Dimension *dimension, int position, List *expressions);

/* Never 0. */
extern uint64 fingerprint_of(const char *text);
