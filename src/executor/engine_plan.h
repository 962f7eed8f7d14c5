/*
 * Turning PlanSteps into the engine's plan, with this execution's parameters.
 */
#pragma once

#include "postgres.h"

#include "executor/aggregate_call.h"
#include "executor/plan_step.h"
#include "expression/translate.h"

typedef struct EnginePlan
{
	const OlapPlan *root; /* NULL if a limit of 0 leaves nothing to run */

	/*
	 * PostgreSQL refuses a percentile's fraction only when it has a group to compute it for. So
	 * with a wrong fraction `root` yields just the groups, and the first of them is to raise the
	 * error.
	 */
	bool has_wrong_fraction;
	double wrong_fraction;
	OlapAggregateKind wrong_fraction_kind;
} EnginePlan;

/* `source` has the scan's columns and segments. Allocates in the current memory context. */
extern EnginePlan build_engine_plan(const PlanStep *root, const OlapScan *source,
									OlapTranslator *translator);

extern void raise_wrong_fraction(const EnginePlan *plan);
