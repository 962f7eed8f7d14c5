/* Walking over a range of the segment list's ids. */
#pragma once

#include "access/sdir.h"

#include "store/segment_columns.h"
#include "store/stores.h"

typedef struct IdRange
{
	int64 first;
	int64 last;
} IdRange;

#define ALL_IDS ((IdRange){PG_INT64_MIN, PG_INT64_MAX})

typedef struct ListScan
{
	Relation store;
	Relation index; /* NULL if there is none: then all rows come, in any order */
	SysScanDesc rows;
	ScanDirection direction;
	HeapTuple tuple; /* this and its id are those of the last list_scan_next() */
	int64 id;
} ListScan;

extern ListScan list_scan_begin(Relation store, Snapshot snapshot, IdRange ids,
								ScanDirection direction);
extern bool list_scan_next(ListScan *scan);
extern void list_scan_end(ListScan *scan);

/* False if it is NULL. */
extern bool list_row_get(Relation store, HeapTuple tuple, SegmentColumn column, Datum *value);

extern void raise_damaged_list(const Table *table);
