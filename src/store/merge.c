#include "postgres.h"

#include "access/xact.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "store/deltas.h"
#include "store/lock.h"
#include "store/merge.h"
#include "store/moves.h"
#include "store/segments.h"

struct Merge
{
	const Table *table;
	const SegmentList *list;
	const int *positions;
	int count;
	MemoryContext memory;
	const SegmentSink *sink; /* while it is being built */
	List *moves;
};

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

static void
note_move(void *state, void *sources)
{
	Merge *merge = state;
	AddedSegment output = segment_sink_last(merge->sink);
	MemoryContext caller = MemoryContextSwitchTo(merge->memory);

	merge->moves =
		lappend(merge->moves, move_create(merge->list, merge->positions, merge->count, output.id,
										  output.row_count, *(const OlapBytes *) sources));
	MemoryContextSwitchTo(caller);
}

Merge *
merge_build(const Table *table, Snapshot snapshot, const SegmentList *list, const int *positions,
			int count, bool seal)
{
	Merge *merge = palloc(sizeof(Merge));
	Job *job = job_create();
	MemoryContext caller = MemoryContextSwitchTo(job_memory(job));
	const OlapSegment *inputs = pick_segments(list, positions, count);
	TimestampTz created = GetCurrentTimestamp();
	OlapError error;

	for (int i = 0; i < count; i++)
		created = Min(created, list->infos[positions[i]].created);

	SegmentSink *sink = segment_sink_create(table, GetCurrentCommandId(true), created);

	*merge = (Merge){table, list, positions, count, caller, sink};
	segment_serve_reads(job, table, snapshot);
	segment_serve_sealing(job, table);
	segment_serve_writes(job, sink);
	job_serve(job, OLAP_REQUEST_ROW_SOURCES, note_move, merge);
	MemoryContextSwitchTo(caller);

	job_start(job, olap_merge_start(&table->stored, inputs, count, seal, &error), &error);
	job_run(job);
	return merge;
}

/* Of the inputs that have lost rows since the merge read them: all their deleted rows. */
static HTAB *
find_new_deletes(const Merge *merge, const SegmentList *latest)
{
	HTAB *sets = row_sets_create();

	for (int i = 0; i < merge->count; i++)
	{
		const SegmentInfo *info = &merge->list->infos[merge->positions[i]];
		int64 id = merge->list->segments[merge->positions[i]].id;
		int position = segment_list_find(latest, id);

		if (position < 0)
			row_sets_put(sets, row_bits_all(id, info->row_count));
		else if (latest->infos[position].deleted_rows != info->deleted_rows)
			row_sets_put(sets, deleted_rows_of(merge->table, latest, position));
	}
	return sets;
}

void
merge_swap(const Merge *merge)
{
	const Table *table = merge->table;
	ListCell *cell;

	PushActiveSnapshot(GetLatestSnapshot());

	const SegmentList *latest = segment_list_read(table, GetActiveSnapshot());
	HTAB *deletes = find_new_deletes(merge, latest);
	bool has_deltas = latest->has_stray_deltas;

	PopActiveSnapshot();
	for (int i = 0; i < latest->count; i++)
		has_deltas |= latest->infos[i].delta_count > 0;
	foreach(cell, merge->moves)
	{
		const RowBits *rows = move_follow(table, lfirst(cell), deletes);

		if (rows != NULL)
			delta_add(table, rows, GetCurrentCommandId(true));
	}
	segments_remove(table, pick_segments(merge->list, merge->positions, merge->count),
					merge->count);
	moves_store(table, merge->moves);
	CommandCounterIncrement();
	if (has_deltas)
		deltas_tidy(table);
}
