/*
 * A parent table in a query, and the tables below it that planning has not pruned.
 */
#pragma once

#include "postgres.h"

#include "nodes/pathnodes.h"

typedef enum LeafKind
{
	LEAF_HEAP,
	LEAF_OLAP,
	LEAF_SHARD,
	LEAF_FOREIGN, /* of any other wrapper or server */
} LeafKind;

typedef struct Leaf
{
	RelOptInfo *rel;
	LeafKind kind;
} Leaf;

typedef struct Family
{
	PlannerInfo *root;
	RelOptInfo *parent;
	List *leaves; /* in the order of their bounds */
	List *sides;  /* RelOptInfos that the parent is joined with; see star.h */
} Family;

/* NULL unless `rel` is a parent that has an olap table or a shard among its leaves. */
extern const Family *family_find(PlannerInfo *root, RelOptInfo *rel);

/* Rewrites an expression of the parent's columns as one of a descendant's. */
extern Node *family_translate(const Family *family, const RelOptInfo *descendant, Node *expression);

/* Do rows that these SortGroupClauses take as equal always lie in one leaf? */
extern bool family_keeps_groups_whole(const Family *family, List *clauses);

/*
 * The leaves, in an order in which reading one after the other keeps to this SortGroupClause.
 * NIL if there is none.
 */
extern List *family_leaves_in_order(const Family *family, SortGroupClause *order);

/* Notes for EXPLAIN, on each olap leaf, that `what` is left to PostgreSQL. */
extern void family_refuse(const Family *family, const char *what, const char *reason);

/* The planner drops a key that a primary key or a condition decides, but still selects it. */
extern bool reads_ungrouped_column(Node *node, List *keys);
