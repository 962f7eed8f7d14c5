/*
 * Putting one join on top of a Pushdown.
 */
#pragma once

#include "postgres.h"

#include "planner/pushdown.h"

typedef struct JoinRequest
{
	OlapJoinKind kind;
	RelOptInfo *result;
	RelOptInfo *input;
	RelOptInfo *side;
	Path *side_path; /* yields the side's target, and needs no parameter from this query level */
	List *clauses;   /* RestrictInfos */
} JoinRequest;

/* Extends the input's Pushdown, or returns why it cannot. */
extern const char *push_join_step(PlannerInfo *root, Pushdown *pushdown,
								  const JoinRequest *request);
