/* Storing a deleter's marks, against what has happened to their segments since its snapshot. */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "modify/deleter_state.h"
#include "store/deltas.h"
#include "store/moves.h"
#include "store/segments.h"

/* One flush. */
typedef struct Flush
{
	const Deleter *deleter;
	const SegmentList *own;    /* the deleter's list, less what it has stored */
	const SegmentList *latest; /* cannot lose a row to another transaction: this one has the turn */
	MemoryContext memory;
	HTAB *moved; /* rows whose segments a merge has replaced since the snapshot */
	int64 moved_count;
} Flush;

/* The list as the snapshot's transactions, and this one's commands up to `last`, have left it. */
static const SegmentList *
list_after(const Deleter *deleter, Snapshot snapshot, CommandId last)
{
	PushCopiedSnapshot(snapshot);
	GetActiveSnapshot()->curcid = last + 1;

	const SegmentList *list = segment_list_read(deleter->table, GetActiveSnapshot());

	PopActiveSnapshot();
	return list;
}

static bool
are_all_live(const Table *table, const SegmentList *list, const RowBits *rows)
{
	int position = segment_list_find(list, rows->segment_id);

	if (position < 0 || list->infos[position].deleted_rows == 0)
		return position >= 0;

	RowBits deleted = deleted_rows_of(table, list, position);
	bool overlaps = row_bits_remove(&deleted, rows);

	pfree(deleted.words);
	return !overlaps;
}

/* These are the errors of a heap table. */
static void
raise_conflict(bool with_other_transaction)
{
	if (with_other_transaction)
		ereport(ERROR, (errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
						errmsg("could not serialize access due to concurrent update")));
	ereport(ERROR,
			(errcode(ERRCODE_TRIGGERED_DATA_CHANGE_VIOLATION),
			 errmsg("row to be changed was already modified by an operation triggered by the "
					"current command"),
			 errhint("Consider using an AFTER trigger instead of a BEFORE trigger to propagate "
					 "changes to other rows.")));
}

static void
store_rows(Flush *flush, const RowBits *rows)
{
	const Deleter *deleter = flush->deleter;

	if (segment_list_find(flush->latest, rows->segment_id) < 0)
	{
		MemoryContext caller = MemoryContextSwitchTo(flush->memory);

		row_sets_put(flush->moved, row_bits_copy(rows));
		MemoryContextSwitchTo(caller);
		flush->moved_count += row_bits_count(rows);
	}
	else if (!are_all_live(deleter->table, flush->latest, rows))
		raise_conflict(
			are_all_live(deleter->table,
						 list_after(deleter, deleter->snapshot, GetCurrentCommandId(false)), rows));

	/* Also for a segment that has been replaced, as this transaction may go on seeing it. */
	delta_add(deleter->table, rows, deleter->command);
}

/* A later command may have a cursor that reads the segment, and would miss its chunks. */
static bool
may_drop(const Flush *flush, int position, int own_position)
{
	const Deleter *deleter = flush->deleter;
	int latest = segment_list_find(flush->latest, deleter->list->segments[position].id);

	return !deleter->keeps_segments && deleter_unmarked_rows(deleter, position) == 0 &&
		   latest >= 0 &&
		   flush->latest->infos[latest].deleted_rows ==
			   flush->own->infos[own_position].deleted_rows &&
		   GetCurrentCommandId(false) == deleter->command;
}

static void
flush_segment(Flush *flush, int position)
{
	const Deleter *deleter = flush->deleter;
	const OlapSegment *segment = &deleter->list->segments[position];
	const RowBits *marked = &deleter->marks[position].rows;
	int own_position = segment_list_find(flush->own, segment->id);

	if (own_position < 0)
		return;
	if (may_drop(flush, position, own_position))
	{
		segments_remove(deleter->table, segment, 1);
		return;
	}

	RowBits stored = deleted_rows_of(deleter->table, flush->own, own_position);
	RowBits rows =
		marked->words != NULL ? row_bits_copy(marked) : row_bits_all(segment->id, stored.row_count);

	row_bits_remove(&rows, &stored);
	if (row_bits_count(&rows) > 0)
		store_rows(flush, &rows);
}

/* A row that cannot be found was deleted before its segment was merged, or with its segment. */
static void
flush_moved_rows(Flush *flush)
{
	const Deleter *deleter = flush->deleter;
	int64 found = 0;

	moves_follow_since(deleter->table, deleter->snapshot, flush->moved);
	for (int i = 0; i < flush->latest->count; i++)
	{
		const RowBits *rows = row_sets_find(flush->moved, flush->latest->segments[i].id);

		CHECK_FOR_INTERRUPTS();
		if (rows == NULL || !are_all_live(deleter->table, flush->latest, rows))
			continue;
		found += row_bits_count(rows);
		delta_add(deleter->table, rows, deleter->command);
	}
	if (found != flush->moved_count)
		raise_conflict(IsolationUsesXactSnapshot());
}

static void
store_pending(Deleter *deleter)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "olap delta", ALLOCSET_DEFAULT_SIZES);
	Flush flush = {deleter, deleter->list, .memory = CurrentMemoryContext};
	ListCell *cell;

	/* Asking the store what it has also covers a flush whose subtransaction was rolled back. */
	if (deleter->has_stored)
		flush.own = list_after(deleter, deleter->snapshot, deleter->command);
	flush.latest = list_after(deleter, GetLatestSnapshot(), GetCurrentCommandId(false));
	flush.moved = row_sets_create();
	deleter->has_stored = true;
	foreach(cell, deleter->pending)
	{
		CHECK_FOR_INTERRUPTS();
		MemoryContextSwitchTo(scratch);
		flush_segment(&flush, lfirst_int(cell));
		MemoryContextSwitchTo(flush.memory);
		MemoryContextReset(scratch);
	}
	if (flush.moved_count > 0)
		flush_moved_rows(&flush);
}

void
deleter_flush(Deleter *deleter)
{
	ListCell *cell;

	if (deleter->pending == NIL)
		return;

	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap deleter flush", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);

	store_pending(deleter);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);

	/* What was stored in a subtransaction below the deleter's may yet be rolled back. */
	if (GetCurrentTransactionNestLevel() != deleter->level)
		return;
	foreach(cell, deleter->pending)
		deleter->marks[lfirst_int(cell)].is_pending = false;
	list_free(deleter->pending);
	deleter->pending = NIL;
}
