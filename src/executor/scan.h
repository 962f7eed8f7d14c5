/*
 * Running a ForeignScan: one engine job for each execution, and its rows as tuples.
 */
#pragma once

#include "postgres.h"

#include "nodes/execnodes.h"

#include "executor/counters.h"
#include "store/row_place.h"

/* FdwRoutine's callbacks. */
extern void begin_scan(ForeignScanState *node, int flags);
extern TupleTableSlot *iterate_scan(ForeignScanState *node);
extern bool recheck_scan(ForeignScanState *node, TupleTableSlot *slot);
extern void restart_scan(ForeignScanState *node);
extern void end_scan(ForeignScanState *node);

/*
 * For a scan that yields only a ctid: reading it without making tuples. `narrow` may change the
 * engine's scan before it starts, and allocates for as long as that runs.
 */
extern void start_narrowed_scan(ForeignScanState *node, void (*narrow)(void *state, OlapScan *scan),
								void *state);
extern bool next_row_place(ForeignScanState *node, RowPlace *place);

/* For a node that is being analysed: what all its executions have counted so far. */
extern Counters scan_counters(const ForeignScanState *node);
