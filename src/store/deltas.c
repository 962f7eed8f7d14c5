#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "bridge/pin.h"
#include "bridge/varlena.h"
#include "store/deltas.h"
#include "store/list_ids.h"
#include "store/segment_columns.h"
#include "store/segments.h"
#include "store/stores.h"

/* Each delta costs every backend about a microsecond whenever the list changes. */
#define MAX_DELTAS 32

/* The union of a segment's deltas, which later lists share for as long as those stay the same. */
typedef struct DeletedRows
{
	Pinned pin;
	uint64 version;
	OlapBytes encoded;
	int64 count;
} DeletedRows;

static int
compare_segments(const ListCell *left, const ListCell *right)
{
	int64 a = ((const Delta *) lfirst(left))->segment_id;
	int64 b = ((const Delta *) lfirst(right))->segment_id;

	return (a > b) - (a < b);
}

/* The result is pinned for the current memory context. */
static DeletedRows *
unite_deltas(const Table *table, List *deltas, int first, int end, int64 row_count)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap deleted rows", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	DeletedRows *deleted = palloc0(sizeof(DeletedRows));
	MemoryContext scratch = AllocSetContextCreate(memory, "olap deltas", ALLOCSET_DEFAULT_SIZES);

	MemoryContextSwitchTo(scratch);

	RowBits rows = row_bits_none(((Delta *) list_nth(deltas, first))->segment_id, row_count);

	for (int i = first; i < end; i++)
	{
		CHECK_FOR_INTERRUPTS();
		row_bits_add_encoded(table, &rows, varlena_bytes(((Delta *) list_nth(deltas, i))->rows));
	}
	MemoryContextSwitchTo(memory);
	deleted->encoded = row_bits_encode(&rows);
	deleted->count = row_bits_count(&rows);
	MemoryContextDelete(scratch);
	MemoryContextSwitchTo(caller);

	pin_for_cache(&deleted->pin, memory);
	pin_for_current_context(&deleted->pin);
	unpin_for_cache(&deleted->pin);
	return deleted;
}

/* The same, or NULL if `previous` has other deltas for the segment. */
static DeletedRows *
share_deleted_rows(const SegmentList *previous, int64 segment_id, uint64 version)
{
	int position = previous != NULL ? segment_list_find(previous, segment_id) : -1;
	DeletedRows *deleted = position >= 0 ? previous->infos[position].deleted : NULL;

	if (deleted == NULL || deleted->version != version)
		return NULL;
	pin_for_current_context(&deleted->pin);
	return deleted;
}

void
deltas_apply(const Table *table, List *deltas, SegmentList *list, const SegmentList *previous)
{
	list_sort(deltas, compare_segments);
	list->deltas = deltas;
	for (int first = 0, end = 0; first < list_length(deltas); first = end)
	{
		int64 id = ((Delta *) list_nth(deltas, first))->segment_id;
		int position = segment_list_find(list, id);
		uint64 version = 0;

		while (end < list_length(deltas) && ((Delta *) list_nth(deltas, end))->segment_id == id)
			version += ((Delta *) list_nth(deltas, end++))->version;
		if (position < 0)
		{
			list->has_stray_deltas = true;
			continue;
		}

		SegmentInfo *info = unconstify(SegmentInfo *, &list->infos[position]);

		info->deleted = share_deleted_rows(previous, id, version);
		if (info->deleted == NULL)
			info->deleted = unite_deltas(table, deltas, first, end, info->row_count);
		info->deleted->version = version;
		info->deleted_rows = info->deleted->count;
		info->delta_count = end - first;
		unconstify(OlapSegment *, &list->segments[position])->deleted = info->deleted->encoded;
		list->row_count -= info->deleted_rows;
	}
}

RowBits
deleted_rows_of(const Table *table, const SegmentList *list, int position)
{
	RowBits rows = row_bits_none(list->segments[position].id, list->infos[position].row_count);

	row_bits_add_encoded(table, &rows, list->segments[position].deleted);
	return rows;
}

void
delta_add(const Table *table, const RowBits *rows, CommandId command)
{
	bool nulls[SEGMENT_COLUMNS];
	Datum values[SEGMENT_COLUMNS] = {
		[SEGMENT_ID] = Int64GetDatum(list_id_reserve(table)),
		[SEGMENT_DELETES_FROM] = Int64GetDatum(rows->segment_id),
		[SEGMENT_SUMMARY] = varlena_from_bytes(row_bits_encode(rows)),
	};

	for (int i = 0; i < SEGMENT_COLUMNS; i++)
		nulls[i] = i != SEGMENT_ID && i != SEGMENT_DELETES_FROM && i != SEGMENT_SUMMARY;
	list_row_insert(table, values, nulls, command);
	table_announce_change(table->relid);
}

bool
deltas_are_untidy(const SegmentList *list)
{
	for (int i = 0; i < list->count; i++)
	{
		if (list->infos[i].delta_count > MAX_DELTAS)
			return true;
	}
	return list->has_stray_deltas;
}

static void
remove_untidy_deltas(const Table *table, const SegmentList *list, Snapshot snapshot)
{
	Relation store = store_open(table, STORE_SEGMENTS, RowExclusiveLock);
	ListCell *cell;

	foreach(cell, list->deltas)
	{
		const Delta *delta = lfirst(cell);
		int position = segment_list_find(list, delta->segment_id);

		if (position < 0 || list->infos[position].delta_count > MAX_DELTAS)
			store_delete(store, snapshot, &delta->id, 1);
	}
	table_close(store, NoLock);
}

void
deltas_tidy(const Table *table)
{
	if (IsolationUsesXactSnapshot())
		return;
	PushActiveSnapshot(GetLatestSnapshot());

	const SegmentList *list = segment_list_read(table, GetActiveSnapshot());

	if (deltas_are_untidy(list))
		remove_untidy_deltas(table, list, GetActiveSnapshot());
	for (int i = 0; i < list->count; i++)
	{
		if (list->infos[i].delta_count <= MAX_DELTAS)
			continue;

		RowBits rows = deleted_rows_of(table, list, i);

		delta_add(table, &rows, GetCurrentCommandId(true));
		pfree(rows.words);
	}
	PopActiveSnapshot();
	CommandCounterIncrement();
}
