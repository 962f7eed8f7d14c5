/*
 * The part of a query that the engine will run, built up one operator at a time.
 */
#pragma once

#include "postgres.h"

#include "executor/plan_step.h"
#include "nodes/pathnodes.h"

/*
 * A relation as the engine yields it. It hangs from the RelOptInfo's fdw_private, and each later
 * stage extends a copy. A function that may refuse returns the reason, or NULL when it succeeds;
 * after a refusal the copy is half built and must be dropped.
 */
typedef struct Pushdown
{
	const RelOptInfo *table; /* the one that the bottom step scans */
	PlanStep *step;
	List *columns;       /* what `step` yields, as the query spells it */
	List *local_quals;   /* conditions that PostgreSQL tests on those rows */
	const char *blocker; /* why no later stage can be pushed, or NULL */
	List **refusals;     /* Strings; shared by all the copies, as any one may become the plan */
	List *subqueries;    /* the PlannerInfos of the subqueries whose scans this replaces */
	List *sides;         /* the Paths that PostgreSQL runs for the joins, lowest first */
	const char *join_refusal; /* of a table: why a join of it was not pushed, or NULL */
	int segments;
	Bitmapset *searchable; /* attribute numbers: the columns by which the scan can skip rows */
	double rows;           /* that `step` yields */
	Cost engine_cost;
	Cost sides_cost; /* of running them and handing their rows over */
} Pushdown;

/* The relation's Pushdown, or NULL if it is not ours. */
extern Pushdown *pushdown_of(const RelOptInfo *rel);
extern Pushdown *pushdown_copy(const Pushdown *pushdown);
/* Makes a join's or a stage's relation ours. */
extern void pushdown_attach(Pushdown *pushdown, RelOptInfo *rel);

/* False if rows are locked or changed: then each may be tested again, alone. */
extern bool query_only_reads(const PlannerInfo *root);

/* Puts a step on top, and charges for passing each row through `operations` operations. */
extern PlanStep *pushdown_add_step(Pushdown *pushdown, OlapPlanKind kind, List *expressions,
								   int operations);

/* Notes for EXPLAIN that `what`, such as "sort", is left to PostgreSQL. */
extern void pushdown_refuse(const Pushdown *pushdown, const char *what, const char *reason);
/* The same for a join, though only if no other way to push it is chosen. */
extern void pushdown_refuse_join(const Pushdown *pushdown, const char *reason);

/* The position in `columns` of the one that is `expression`, or -1. */
extern int pushdown_find_column(const Pushdown *pushdown, const Node *expression);

/* Rewrites an expression of the query as one that the engine computes from `columns`. */
extern const char *pushdown_rewrite(const Pushdown *pushdown, Expr *expression, Expr **rewritten);

/* Replaces `columns` by these expressions of the query. */
extern const char *pushdown_project(Pushdown *pushdown, List *expressions);

/* The columns from which PostgreSQL can compute `expressions`. */
extern const char *pushdown_find_inputs(const Pushdown *pushdown, List *expressions, List **inputs);
