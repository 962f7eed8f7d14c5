/*
 * Turning PlanSteps into the engine's plan, with this execution's parameters.
 */
#pragma once

#include "postgres.h"

#include "executor/plan_step.h"
#include "expression/translate.h"

/*
 * A percentile's fraction that is out of range. That is an error only if the aggregate has
 * something to work on, which is so if `probe` yields a row.
 */
typedef struct WrongFraction
{
	double value;
	OlapPlan probe;
} WrongFraction;

typedef struct EnginePlan
{
	const OlapPlan *root; /* NULL if a limit of 0 leaves nothing to run */
	List *wrong_fractions;
} EnginePlan;

/*
 * `source` has the scan's columns and segments, and `columns` an entry for each of those columns.
 * Allocates in the current memory context.
 */
extern EnginePlan build_engine_plan(const PlanStep *root, const OlapScan *source,
									const TermColumn *columns, OlapTranslator *translator);
