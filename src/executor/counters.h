/*
 * The engine's counters, summed over the executions of one plan node.
 */
#pragma once

#include "postgres.h"

#include "commands/explain.h"
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

#include "engine/olap_engine.h"

typedef struct Counters
{
	OlapQueryStats totals; /* but for its list of indexes */
	List *indexes_used;    /* C strings */
} Counters;

/* Adds a job that has ended or is waiting with rows. Allocates in the current memory context. */
extern void counters_add_job(Counters *counters, OlapJob *job);

extern void counters_explain(const Counters *counters, ExplainState *explain);

/* A list property; in text, an empty one reads "none". */
extern void explain_list(const char *label, List *items, ExplainState *explain);
