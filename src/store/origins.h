/* Which message each row of a streamed table came from: two of its hidden columns. */
#pragma once

#include "store/row_place.h"

typedef struct Origin
{
	int64 log; /* stands for a partition of a topic; never 0 */
	int64 offset;
} Origin;

typedef struct OriginRange
{
	int64 log;
	int64 first;
	int64 last;
} OriginRange;

/* Belongs to the memory context that was current at its beginning. */
typedef struct OriginScan OriginScan;

/* Finds the rows whose origins lie in one of the OriginRanges. */
extern OriginScan *origin_scan_begin(const Table *table, Snapshot snapshot, const SegmentList *list,
									 List *ranges);
extern bool origin_scan_next(OriginScan *scan, Origin *origin, RowPlace *place);
extern void origin_scan_end(OriginScan *scan);

/* Finds the origins of single rows, fastest for neighbours. NULL for a table that needs none. */
typedef struct OriginFinder OriginFinder;

extern OriginFinder *origin_finder_create(const Table *table, Snapshot snapshot,
										  const SegmentList *list);
/* Valid until the next call. NULL for a row that came from no message. */
extern const Origin *origin_find(OriginFinder *finder, RowPlace place);
