/*
 * One query, planned for each leaf as if the user had written it on that table alone.
 */
#pragma once

#include "postgres.h"

#include "partitions/family.h"

/* In terms of the parent's columns. Its WHERE clause and row security are the scan's. */
typedef struct LeafQuery
{
	PathTarget *target; /* the clauses below name its columns by their sortgrouprefs */
	List *group_clauses;
	List *having;
	List *sort_clauses;
	Node *limit;
} LeafQuery;

/* Why running it for each leaf could change what it does, or NULL. */
extern const char *leaf_query_refusal(const Family *family, const LeafQuery *query);

/* A path that yields the rows of all `leaves`, less those that are pruned at run time. */
extern Path *leaf_query_plan(const Family *family, List *leaves, const LeafQuery *query);
