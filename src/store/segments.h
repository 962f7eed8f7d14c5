/* Reading, adding and removing segments. */
#pragma once

#include "bridge/job.h"
#include "store/segment_list.h"

/* Serves the job's chunk reads. The table and the snapshot must last as long as it runs. */
extern void segment_serve_reads(Job *job, const Table *table, Snapshot snapshot);

/* Stores the segments that one job writes, one after the other. */
typedef struct SegmentSink SegmentSink;

/* Its rows are written as `command`, and dated `created`. */
extern SegmentSink *segment_sink_create(const Table *table, CommandId command, TimestampTz created);
/* RequestHandlers for OLAP_REQUEST_WRITE_CHUNK and OLAP_REQUEST_ADD_SEGMENT. */
extern void segment_sink_write_chunk(void *sink, void *chunk);
extern void segment_sink_add_segment(void *sink, void *segment);
extern void segment_serve_writes(Job *job, SegmentSink *sink);

/*
 * Deletes the segments and their chunks. The caller holds the table's turn. Returns false, having
 * deleted nothing, if one of them is gone already.
 */
extern bool segments_remove(const Table *table, const OlapSegment *segments, int count);
