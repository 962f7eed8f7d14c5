/* Planning UPDATE and DELETE. */
#pragma once

#include "foreign/fdwapi.h"

/* FdwRoutine's callbacks. */
extern void add_row_identity(PlannerInfo *root, Index index, RangeTblEntry *entry,
							 Relation relation);
extern bool plan_direct_delete(PlannerInfo *root, ModifyTable *plan, Index index, int subplan);
