/*
 * Planning the scan of one table.
 */
#pragma once

#include "postgres.h"

#include "nodes/pathnodes.h"

/* FdwRoutine's GetForeignRelSize. */
extern void size_scan(PlannerInfo *root, RelOptInfo *rel, Oid relation);

/* FdwRoutine's GetForeignPaths. */
extern void add_scan_path(PlannerInfo *root, RelOptInfo *rel, Oid relation);
