/*
 * Running a ForeignScan: one engine job for each execution, and its rows as tuples.
 */
#pragma once

#include "postgres.h"

#include "nodes/execnodes.h"

#include "executor/counters.h"

/* FdwRoutine's callbacks. */
extern void begin_scan(ForeignScanState *node, int flags);
extern TupleTableSlot *iterate_scan(ForeignScanState *node);
extern bool recheck_scan(ForeignScanState *node, TupleTableSlot *slot);
extern void restart_scan(ForeignScanState *node);
extern void end_scan(ForeignScanState *node);

/* For a node that is being analysed: what all its executions have counted so far. */
extern Counters scan_counters(const ForeignScanState *node);
