/*
 * An aggregate as parts that each partition computes, and an expression that merges them. The parts
 * are ordinary aggregates, which the engine, postgres_fdw and a heap table can all compute.
 */
#pragma once

#include "postgres.h"

#include "nodes/primnodes.h"

typedef struct Split
{
	List *parts;         /* Aggrefs */
	List *extra_keys;    /* the arguments of DISTINCT aggregates, by which partitions also group */
	List *extra_clauses; /* a SortGroupClause for each of those */
	const char *refusal;
} Split;

/*
 * Copies the expressions with each aggregate replaced by its merge, whose arguments are members of
 * `parts` and `extra_keys`. Adds to `split`, which must start as zeroes.
 */
extern List *split_aggregates(Split *split, List *expressions);
