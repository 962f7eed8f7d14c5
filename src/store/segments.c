#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "miscadmin.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "bridge/varlena.h"
#include "store/lifecycle.h"
#include "store/list_ids.h"
#include "store/segment_columns.h"
#include "store/segments.h"
#include "terms/extract.h"

typedef struct ChunkSource
{
	const Table *table;
	Snapshot snapshot;
} ChunkSource;

struct SegmentSink
{
	const Table *table;
	CommandId command;
	TimestampTz created;
	MemoryContext memory;
	int64 id;          /* of the segment being written; 0 before its first request */
	Datum first_chunk; /* waits for the segment's row */
	AddedSegment last;
};

void
segment_read_chunk(const Table *table, Snapshot snapshot, OlapReadChunk *request)
{
	bool first = request->number == 0;
	Relation store = store_open(table, first ? STORE_SEGMENTS : STORE_CHUNKS, AccessShareLock);
	int64 keys[] = {request->segment_id, request->number};
	SysScanDesc scan = store_scan(store, snapshot, keys, first ? 1 : 2);
	HeapTuple tuple = systable_getnext(scan);
	bool isnull = true;
	Datum data = tuple == NULL ? (Datum) 0
							   : heap_getattr(tuple, (first ? SEGMENT_FIRST_CHUNK : CHUNK_DATA) + 1,
											  RelationGetDescr(store), &isnull);

	request->data =
		isnull ? (OlapBytes){NULL, 0} : varlena_bytes(PointerGetDatum(PG_DETOAST_DATUM_COPY(data)));
	systable_endscan(scan);
	table_close(store, NoLock);
}

static void
read_chunk(void *state, void *request)
{
	const ChunkSource *source = state;

	segment_read_chunk(source->table, source->snapshot, request);
}

void
segment_serve_reads(Job *job, const Table *table, Snapshot snapshot)
{
	ChunkSource *source = MemoryContextAlloc(job_memory(job), sizeof(ChunkSource));

	source->table = table;
	source->snapshot = snapshot;
	job_serve(job, OLAP_REQUEST_READ_CHUNK, read_chunk, source);
}

SegmentSink *
segment_sink_create(const Table *table, CommandId command, TimestampTz created)
{
	SegmentSink *sink = palloc0(sizeof(SegmentSink));

	stores_activate(table);
	sink->table = table;
	sink->command = command;
	sink->created = created;
	sink->memory = CurrentMemoryContext;
	return sink;
}

static int64
segment_id(SegmentSink *sink)
{
	if (sink->id == 0)
		sink->id = list_id_reserve(sink->table);
	return sink->id;
}

void
segment_sink_write_chunk(void *state, void *body)
{
	SegmentSink *sink = state;
	const OlapWriteChunk *chunk = body;

	if (chunk->number == 0)
	{
		MemoryContext caller = MemoryContextSwitchTo(sink->memory);

		sink->first_chunk = varlena_from_bytes(chunk->data);
		MemoryContextSwitchTo(caller);
		return;
	}

	bool nulls[CHUNK_COLUMNS] = {false};
	Datum values[CHUNK_COLUMNS] = {
		[CHUNK_SEGMENT_ID] = Int64GetDatum(segment_id(sink)),
		[CHUNK_NUMBER] = Int64GetDatum(chunk->number),
		[CHUNK_DATA] = varlena_from_bytes(chunk->data),
	};
	Relation store = store_open(sink->table, STORE_CHUNKS, RowExclusiveLock);

	store_insert(store, values, nulls, sink->command);
	table_close(store, NoLock);
	pfree(DatumGetPointer(values[CHUNK_DATA]));
}

void
segment_sink_add_segment(void *state, void *body)
{
	SegmentSink *sink = state;
	const OlapNewSegment *segment = body;
	const OlapTable *table = &sink->table->engine;
	bool has_time = table->time_column >= 0 && segment->min_time.kind == OLAP_VALUE_INTEGER;
	bool nulls[SEGMENT_COLUMNS] = {
		[SEGMENT_TIME_COLUMN] = !has_time,
		[SEGMENT_MIN_TIME] = !has_time,
		[SEGMENT_MAX_TIME] = !has_time,
		[SEGMENT_DELETES_FROM] = true,
		[SEGMENT_FLOOR] = true,
		[SEGMENT_FIRST_CHUNK] = sink->first_chunk == 0,
	};
	Datum values[SEGMENT_COLUMNS] = {
		[SEGMENT_ID] = Int64GetDatum(segment_id(sink)),
		[SEGMENT_ROW_COUNT] = Int64GetDatum(segment->row_count),
		[SEGMENT_STORED_BYTES] = Int64GetDatum(segment->stored_bytes),
		[SEGMENT_CHUNK_COUNT] = Int64GetDatum(segment->chunk_count),
		[SEGMENT_CREATED] = TimestampTzGetDatum(sink->created),
		[SEGMENT_TIME_COLUMN] = Int64GetDatum(has_time ? table->columns[table->time_column].id : 0),
		[SEGMENT_MIN_TIME] = Int64GetDatum(segment->min_time.integer),
		[SEGMENT_MAX_TIME] = Int64GetDatum(segment->max_time.integer),
		[SEGMENT_SEALED] = BoolGetDatum(segment->sealed),
		[SEGMENT_SUMMARY] = varlena_from_bytes(segment->summary),
		[SEGMENT_FIRST_CHUNK] = sink->first_chunk,
	};

	list_row_insert(sink->table, values, nulls, sink->command);
	if (sink->first_chunk != 0)
		pfree(DatumGetPointer(sink->first_chunk));
	sink->first_chunk = 0;
	sink->last = (AddedSegment){sink->id, segment->row_count};
	sink->id = 0;
	table_announce_change(sink->table->relid);
}

AddedSegment
segment_sink_last(const SegmentSink *sink)
{
	return sink->last;
}

void
segment_serve_writes(Job *job, SegmentSink *sink)
{
	job_serve(job, OLAP_REQUEST_WRITE_CHUNK, segment_sink_write_chunk, sink);
	job_serve(job, OLAP_REQUEST_ADD_SEGMENT, segment_sink_add_segment, sink);
}

void
segments_remove(const Table *table, const OlapSegment *segments, int count)
{
	Relation list = store_open(table, STORE_SEGMENTS, RowExclusiveLock);
	Relation chunks = store_open(table, STORE_CHUNKS, RowExclusiveLock);
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());

	for (int i = 0; i < count; i++)
	{
		store_delete(list, snapshot, &segments[i].id, 1);
		store_delete(chunks, snapshot, &segments[i].id, 1);
	}
	UnregisterSnapshot(snapshot);
	table_close(chunks, NoLock);
	table_close(list, NoLock);
	table_announce_change(table->relid);
}

static void
serve_terms(void *table, void *body)
{
	OlapExtractTerms *request = body;

	terms_extract(&((const Table *) table)->columns[request->column].terms, request);
}

void
segment_serve_sealing(Job *job, const Table *table)
{
	job_serve(job, OLAP_REQUEST_EVALUATE, table->serve_evaluate, table->star_trees);
	job_serve(job, OLAP_REQUEST_TERMS, serve_terms, unconstify(Table *, table));
}
