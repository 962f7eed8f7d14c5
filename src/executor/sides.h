/*
 * The sides of pushed joins: plans that PostgreSQL runs, and whose rows the engine asks for.
 *
 * A ForeignScan has only one child, so the sides hang from a CustomScan below it. The side of a
 * mark join is a SubPlan that the planner had made already.
 */
#pragma once

#include "postgres.h"

#include "nodes/extensible.h"

#include "executor/plan_step.h"

/* For the plan node that has the sides as its custom_plans. */
extern const CustomScanMethods sides_scan_methods;

typedef struct Sides Sides;

/* Called when the node is initialised, also for EXPLAIN alone. */
extern Sides *sides_begin(ForeignScanState *node, const PlanStep *root);

/* The types that the engine gets for a side's values, in the current memory context. */
extern const OlapType *side_engine_types(const JoinStep *join);
/* True if keys of the type are compared by their canonical forms. */
extern bool join_key_is_canonical(Oid type);

/* The number of a side that has no rows, and is never run. The others count from the lowest. */
#define EMPTY_SIDE (-1)

/* Before each job, which then reads every side from its start. */
extern void sides_rewind(Sides *sides);
/* A RequestHandler for OLAP_REQUEST_SIDE_ROWS. */
extern void sides_serve(void *sides, void *request);
