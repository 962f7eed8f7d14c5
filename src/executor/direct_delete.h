/*
 * A DELETE that needs nothing of its rows but their places runs as one ForeignScan. It makes no
 * tuples, and drops unread the segments whose summaries show that all their rows match.
 */
#pragma once

#include "foreign/fdwapi.h"

/* FdwRoutine's callbacks. The plan's fdw_private ends with whether it counts the statement's rows.
 */
extern void begin_direct_delete(ForeignScanState *node, int flags);
extern TupleTableSlot *run_direct_delete(ForeignScanState *node);
extern void end_direct_delete(ForeignScanState *node);
