/* Reading, adding and removing segments. */
#pragma once

#include "bridge/job.h"
#include "store/segment_list.h"

extern void segment_read_chunk(const Table *table, Snapshot snapshot, OlapReadChunk *request);

/* Serves the job's chunk reads. The table and the snapshot must last as long as it runs. */
extern void segment_serve_reads(Job *job, const Table *table, Snapshot snapshot);

/* Computes what the job needs for star-trees and term indexes. */
extern void segment_serve_sealing(Job *job, const Table *table);

/* Stores the segments that one job writes, one after the other. */
typedef struct SegmentSink SegmentSink;

/* Its rows are written as `command`, and dated `created`. */
extern SegmentSink *segment_sink_create(const Table *table, CommandId command, TimestampTz created);
/* RequestHandlers for OLAP_REQUEST_WRITE_CHUNK and OLAP_REQUEST_ADD_SEGMENT. */
extern void segment_sink_write_chunk(void *sink, void *chunk);
extern void segment_sink_add_segment(void *sink, void *segment);
extern void segment_serve_writes(Job *job, SegmentSink *sink);

typedef struct AddedSegment
{
	int64 id;
	int64 row_count;
} AddedSegment;

extern AddedSegment segment_sink_last(const SegmentSink *sink);

/*
 * Deletes those of the segments that are still there, and their chunks; their deltas become strays.
 * The caller holds the table's turn.
 */
extern void segments_remove(const Table *table, const OlapSegment *segments, int count);
