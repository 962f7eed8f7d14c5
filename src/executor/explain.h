/*
 * What EXPLAIN shows of a ForeignScan.
 */
#pragma once

#include "postgres.h"

#include "commands/explain.h"

/* FdwRoutine's ExplainForeignScan. */
extern void explain_scan(ForeignScanState *node, ExplainState *explain);
