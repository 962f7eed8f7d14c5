/* The segments of a table that a snapshot sees. */
#pragma once

#include "datatype/timestamp.h"
#include "utils/snapshot.h"

#include "store/table.h"

typedef struct SegmentInfo
{
	bool sealed;
	int64 row_count; /* with the deleted ones */
	int64 first_row; /* the sum of that for the segments before */
	int64 stored_bytes;
	uint32 chunk_count;
	TimestampTz created; /* of a merged segment: when its oldest input was */
	/* The range in the table's present time column, as the engine's integers, if it is known. */
	bool has_time;
	int64 min_time;
	int64 max_time;
	int64 deleted_rows;
	int delta_count;
	struct DeletedRows *deleted; /* private to deltas.c */
} SegmentInfo;

typedef struct SegmentList
{
	int count;
	const OlapSegment *segments; /* by id, which is the order in which they were written */
	const SegmentInfo *infos;    /* beside `segments` */
	int64 row_count;             /* without the deleted ones */
	int64 stored_bytes;
	bool has_stray_deltas;
	List *deltas; /* private to deltas.c */
} SegmentList;

/*
 * For an MVCC snapshot. The result never changes, and stays valid until the current memory context
 * is reset or deleted. It is cached: while no transaction ends, this takes constant time.
 *
 * Rows that a running statement still buffers are flushed for every executor that names the
 * table. Other readers call writers_flush_for_reader() first.
 */
extern const SegmentList *segment_list_read(const Table *table, Snapshot snapshot);

/* The position of the segment with this id, or -1. */
extern int segment_list_find(const SegmentList *list, int64 id);
