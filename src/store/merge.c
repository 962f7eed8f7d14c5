#include "postgres.h"

#include "access/xact.h"
#include "utils/timestamp.h"

#include "store/lock.h"
#include "store/merge.h"
#include "store/segments.h"

bool
table_take_turn(const Table *table, bool wait)
{
	return table_lock(table, TABLE_LOCK_TURN, wait);
}

static OlapSegment *
pick_segments(const SegmentList *list, const int *positions, int count)
{
	OlapSegment *segments = palloc(count * sizeof(OlapSegment));

	for (int i = 0; i < count; i++)
		segments[i] = list->segments[positions[i]];
	return segments;
}

void
merge_build(const Table *table, Snapshot snapshot, const SegmentList *list, const int *positions,
			int count, bool seal)
{
	Job *job = job_create();
	MemoryContext caller = MemoryContextSwitchTo(job_memory(job));
	const OlapSegment *inputs = pick_segments(list, positions, count);
	TimestampTz created = GetCurrentTimestamp();
	OlapError error;

	for (int i = 0; i < count; i++)
		created = Min(created, list->infos[positions[i]].created);
	segment_serve_reads(job, table, snapshot);
	job_serve(job, OLAP_REQUEST_EVALUATE, table->serve_evaluate, table->star_trees);
	segment_serve_writes(job, segment_sink_create(table, GetCurrentCommandId(true), created));
	MemoryContextSwitchTo(caller);

	job_start(job, olap_merge_start(&table->engine, inputs, count, seal, &error), &error);
	job_run(job);
}

bool
merge_swap(const Table *table, const SegmentList *list, const int *positions, int count)
{
	OlapSegment *inputs = pick_segments(list, positions, count);
	bool removed = segments_remove(table, inputs, count);

	pfree(inputs);
	CommandCounterIncrement();
	return removed;
}
