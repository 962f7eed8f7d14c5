/* The columns of the segment list and of the chunks, counted from 0. */
#pragma once

#include "store/table.h"

typedef enum SegmentColumn
{
	SEGMENT_ID,
	SEGMENT_ROW_COUNT,
	SEGMENT_STORED_BYTES,
	SEGMENT_CHUNK_COUNT,
	SEGMENT_CREATED,
	SEGMENT_TIME_COLUMN, /* the id of the column that the next two are of */
	SEGMENT_MIN_TIME,
	SEGMENT_MAX_TIME,
	SEGMENT_DELETES_FROM, /* NULL, but in a delta: see deltas.h */
	SEGMENT_FLOOR,        /* NULL, but in the manifest: see manifest.h */
	SEGMENT_SEALED,
	SEGMENT_SUMMARY,     /* or the header's signature, a delta's rows, the manifest's ranges */
	SEGMENT_FIRST_CHUNK, /* so that a small segment is one row */
	SEGMENT_COLUMNS,
} SegmentColumn;

typedef enum ChunkColumn
{
	CHUNK_SEGMENT_ID,
	CHUNK_NUMBER, /* from 1 */
	CHUNK_DATA,
	CHUNK_COLUMNS,
} ChunkColumn;

/* In place of a segment id, in the rows that are no chunks. */
#define CHUNKS_MOVES_KEY (-2) /* numbered by the id of the merge's output, and so by time */
#define CHUNKS_BATCH_RANGES_KEY (-3)
#define CHUNKS_TOMBSTONES_KEY (-4)
#define CHUNKS_TRUNCATION_KEY (-5)
#define CHUNKS_SOURCE_LOG_KEY (-6)

/* Names the stores' version and the encoding of their text, which a restore cannot convert. */
extern char *segment_list_signature(void);
extern void segment_list_check_signature(const Table *table, Datum signature, bool isnull);
