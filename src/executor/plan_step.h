/*
 * What the planner hands to the executor: a tree of engine operators whose expressions are still
 * PostgreSQL's, so that parameters and stable calls get their values at each execution.
 */
#pragma once

#include "postgres.h"

#include "engine/olap_engine.h"
#include "nodes/parsenodes.h"

typedef struct JoinStep
{
	OlapJoinKind kind;
	int input_columns;
	List *operators;  /* for each key, the OID of its equality */
	List *conditions; /* of the join's own columns */
	List *side_types; /* OIDs: of the side's keys, then of its columns */
	List *side_names; /* Strings beside them, for EXPLAIN */
	SubPlan *subplan; /* the side of a mark join; the others are below the plan's node */
} JoinStep;

/* True if the join yields side rows that have no match. */
static inline bool
join_may_null_input(OlapJoinKind kind)
{
	return kind == OLAP_JOIN_RIGHT || kind == OLAP_JOIN_FULL || kind == OLAP_JOIN_RIGHT_ANTI;
}

/*
 * One operator. In its expressions, a Var stands for column `varattno - 1` of the input.
 *
 *   kind     expressions             yields
 *   SCAN     filters, in order       `attributes`, then the row's number for a ctid
 *   FILTER   filters, in order       the input's columns
 *   PROJECT  any                     `expressions`
 *   UNNEST   a set-returning call    the input's columns, then the call's result
 *   JOIN     the input's keys        `input_columns`, then the side's columns or a mark
 *   GROUP    keys                    keys, `aggregates`, then the row's position in `sets`
 *   SORT     keys, each a Var        the input's columns
 *   LIMIT    offset, count (or NULL) the input's columns
 */
typedef struct PlanStep
{
	OlapPlanKind kind;
	struct PlanStep *input;
	List *expressions;
	Oid relation;     /* SCAN */
	List *attributes; /* SCAN: attribute numbers, ascending */
	List *aggregates; /* GROUP: Aggrefs */
	List *sets;       /* GROUP: for each grouping set, a list of positions in `expressions` */
	List *orders;     /* SORT: a SortGroupClause for each key */
	JoinStep join;    /* JOIN */
} PlanStep;

/* The private state of a ForeignScan. */
typedef struct PushedPlan
{
	PlanStep *root;
	List *slot_attributes; /* for each column of the root, its attribute in the scan slot; ctid last
							*/
	List *refusals;        /* Strings, for EXPLAIN's Not Pushed Down */
	bool may_read_hidden_rows;
} PushedPlan;

extern PlanStep *make_step(OlapPlanKind kind, PlanStep *input, List *expressions);

/* The Var for the input's column `position`, counted from 0, whose values are like `model`'s. */
extern Var *make_input_column(int position, Expr *model);

/* The topmost step of that kind, or NULL. */
extern const PlanStep *step_find(const PlanStep *root, OlapPlanKind kind);
/* All of that kind, lowest first. */
extern List *step_list(const PlanStep *root, OlapPlanKind kind);

/* Whatever the step computes, as one list of lists. */
extern Node *step_expressions(const PlanStep *step);

/* The encoded form is made of nodes only, as a ForeignScan's fdw_private must be. */
extern List *pushed_plan_encode(const PushedPlan *plan);
extern PushedPlan pushed_plan_decode(List *encoded);

/* For a clause whose operator is the default < or > of the key's type. */
extern bool order_is_descending(const Expr *key, const SortGroupClause *order);
