/*
 * What the planner needs to know of olap.approx_count_distinct and olap.approx_percentile.
 */
#pragma once

#include "postgres.h"

typedef enum ApproxAggregate
{
	APPROX_NONE,
	APPROX_COUNT_DISTINCT, /* (value anyelement) */
	APPROX_PERCENTILE,     /* (value float8, fraction float8) */
} ApproxAggregate;

/*
 * Which of the two an Aggref's aggfnoid is, if either. Each has a twin with the same arguments that
 * yields the sketch itself, to be merged with those of other partitions.
 */
extern ApproxAggregate approx_aggregate_kind(Oid aggfnoid, bool *yields_sketch);

/*
 * Does the engine hash values of this type and collation as approx_count_distinct does? If not,
 * pushing the aggregate down would change its answer.
 */
extern bool approx_engine_can_count(Oid type, Oid collation);

/*
 * Raises approx_percentile's error for a fraction that is not between 0 and 1. A NULL fraction
 * gives a NULL result.
 */
extern void approx_check_fraction(double fraction);
