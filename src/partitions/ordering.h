/*
 * ORDER BY and LIMIT for each leaf: a row among the first N of all is among the first N of its own.
 */
#pragma once

#include "postgres.h"

#include "partitions/family.h"

/* `input` is the parent or its grouping. Sets `*path` and returns NULL, or returns why it cannot.
 */
extern const char *plan_ordering(const Family *family, const RelOptInfo *input, RelOptInfo *output,
								 Path **path);
