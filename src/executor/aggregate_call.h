/*
 * PostgreSQL's aggregate calls in the engine's terms.
 */
#pragma once

#include "postgres.h"

#include "engine/olap_engine.h"
#include "nodes/primnodes.h"

typedef struct AggregateCall
{
	OlapAggregateKind kind;
	Expr *argument; /* NULL for count(*) */
	Expr *fraction; /* of a percentile, or NULL */
	bool yields_sketch;
} AggregateCall;

/* False if the engine has no such aggregate for the argument's type. */
extern bool recognize_aggregate(const Aggref *call, AggregateCall *parts);
