/*
 * What EXPLAIN shows of a ForeignScan.
 */
#pragma once

#include "postgres.h"

#include "nodes/execnodes.h"

#include "executor/counters.h"

/* FdwRoutine's ExplainForeignScan. */
extern void explain_scan(ForeignScanState *node, ExplainState *explain);
