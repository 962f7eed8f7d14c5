/*
 * Groups and sorts by canonical forms (expression/canonical.h) where the engine cannot compare the
 * values themselves. The plan's steps, and so EXPLAIN, know nothing of the forms.
 */
#pragma once

#include "postgres.h"

#include "executor/plan_step.h"
#include "expression/translate.h"

/* `value`, which is translated from `source`, or its form: whichever the engine can group. */
extern const OlapExpr *groupable_value(OlapTranslator *translator, const OlapExpr *value,
									   const Expr *source);

/* Each changes a plan that was built from `step`. The result yields the step's columns first. */
extern const OlapPlan *group_by_canonical_keys(OlapTranslator *translator, OlapPlan *group,
											   const PlanStep *step);
extern const OlapPlan *sort_by_canonical_keys(OlapTranslator *translator, OlapPlan *sort,
											  const PlanStep *step);
