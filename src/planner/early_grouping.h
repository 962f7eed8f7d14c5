/*
 * Grouping a table by its join keys first, so that the joins see one row for each group.
 */
#pragma once

#include "postgres.h"

#include "planner/pushdown.h"

/*
 * For a Pushdown whose top step is a new grouping, and its input as it was. Changes the steps if
 * that saves work and can raise no other error, but not the columns that they yield.
 */
extern void group_before_joins(PlannerInfo *root, Pushdown *pushdown, const Pushdown *input);
