/* The EXECUTE privilege, which PostgreSQL cannot check for the calls that the engine makes. */
#pragma once

#include "executor/plan_step.h"

/* Raises an error unless the user may call every function and aggregate of the steps. */
extern void check_function_rights(const PlanStep *root);
