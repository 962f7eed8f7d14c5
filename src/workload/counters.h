/*
 * Counts of the query shapes that have run, in a fixed piece of shared memory. A new shape replaces
 * one that has run less. They start afresh with the server.
 */
#pragma once

#include "workload/shape.h"

typedef struct ShapeCounts
{
	QueryShape shape;
	uint32 hash; /* of the shape, once it is counted */
	int64 queries;
	int64 microseconds;
	int64 star_tree_queries; /* the next two leave these out */
	int64 rows_passed;
	int64 table_rows;
} ShapeCounts;

extern void workload_init(void);

extern void workload_add(const ShapeCounts *counts);

/* A list of ShapeCounts, for a table of this database. */
extern List *workload_of(Oid relid);
extern void workload_forget(Oid relid);
