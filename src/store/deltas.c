#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "bridge/checksum.h"
#include "bridge/pin.h"
#include "store/deltas.h"
#include "store/list_ids.h"
#include "store/segment_columns.h"
#include "store/segments.h"
#include "store/stores.h"

/* Each delta costs every backend about a microsecond whenever the list changes. */
#define MAX_DELTAS 32
/* Up to this many new deltas are added to a union one by one, each time copying it. */
#define MAX_ADDED_DELTAS 4

/* The union of a segment's deltas, which later lists share for as long as those stay the same. */
typedef struct DeletedRows
{
	Pinned pin;
	uint64 version;
	OlapBytes encoded;
	int64 count;
	bool is_damaged;
} DeletedRows;

static int
compare_segments(const ListCell *left, const ListCell *right)
{
	const Delta *a = lfirst(left);
	const Delta *b = lfirst(right);

	if (a->segment_id != b->segment_id)
		return a->segment_id > b->segment_id ? 1 : -1;
	return (a->id > b->id) - (a->id < b->id);
}

/* The deltas of one segment. */
typedef struct DeltaRun
{
	const ListCell *cells;
	int count;
	int64 row_count; /* of the segment */
} DeltaRun;

static const Delta *
delta_at(DeltaRun run, int position)
{
	return lfirst(&run.cells[position]);
}

static DeletedRows
unite_all(const Table *table, DeltaRun run)
{
	RowBits rows = row_bits_none(delta_at(run, 0)->segment_id, run.row_count);

	for (int i = 0; i < run.count; i++)
	{
		OlapBytes delta;

		CHECK_FOR_INTERRUPTS();
		if (!checksummed_bytes(delta_at(run, i)->rows, &delta))
			return (DeletedRows){.encoded = {"", 0}, .is_damaged = true};
		row_bits_add_encoded(table, &rows, delta);
	}
	return (DeletedRows){.encoded = row_bits_encode(&rows), .count = row_bits_count(&rows)};
}

/* Adds to a union of the first deltas the others. False unless those are few and sparse. */
static bool
unite_newest(DeletedRows *united, DeltaRun run, uint64 version)
{
	int first = run.count;

	for (; version != united->version; version -= delta_at(run, --first)->version)
	{
		if (first == 0 || run.count - first == MAX_ADDED_DELTAS)
			return false;
	}
	for (int i = first; i < run.count; i++)
	{
		OlapBytes delta;

		if (united->is_damaged || !checksummed_bytes(delta_at(run, i)->rows, &delta))
			return false;

		uint32 *rows = palloc(delta.size / sizeof(uint16) * sizeof(uint32));
		int64 count = olap_row_set_list(delta, (uint32) run.row_count, rows);

		if (count < 0)
			return false;
		united->encoded = row_set_add(united->encoded, rows, count, run.row_count, &united->count);
	}
	return true;
}

/* The result is pinned for the current memory context. `earlier` may be NULL. */
static DeletedRows *
unite_deltas(const Table *table, DeltaRun run, uint64 version, DeletedRows *earlier)
{
	if (earlier != NULL && earlier->version == version)
	{
		pin_for_current_context(&earlier->pin);
		return earlier;
	}

	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap deleted rows", ALLOCSET_SMALL_SIZES);
	MemoryContext scratch = AllocSetContextCreate(memory, "olap deltas", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	DeletedRows united = earlier != NULL ? *earlier : (DeletedRows){0};

	if (!unite_newest(&united, run, version))
		united = unite_all(table, run);
	MemoryContextSwitchTo(memory);

	DeletedRows *deleted = palloc(sizeof(DeletedRows));
	size_t size = united.encoded.size;

	*deleted = (DeletedRows){.version = version,
							 .encoded = {memcpy(palloc(size), united.encoded.data, size), size},
							 .count = united.count,
							 .is_damaged = united.is_damaged};
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);

	pin_for_cache(&deleted->pin, memory);
	pin_for_current_context(&deleted->pin);
	unpin_for_cache(&deleted->pin);
	return deleted;
}

static DeletedRows *
find_deleted_rows(const SegmentList *list, int64 segment_id)
{
	int position = list != NULL ? segment_list_find(list, segment_id) : -1;

	return position >= 0 ? list->infos[position].deleted : NULL;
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
		DeltaRun run = {list_nth_cell(deltas, first), end - first, info->row_count};

		info->deleted = unite_deltas(table, run, version, find_deleted_rows(previous, id));
		/* Only what reads the segment fails, and it can be discarded. Tidying must leave it be. */
		if (info->deleted->is_damaged)
		{
			unconstify(OlapSegment *, &list->segments[position])->summary.size = 0;
			continue;
		}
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
	delta_add_encoded(table, rows->segment_id, row_bits_encode(rows), command);
}

void
delta_add_encoded(const Table *table, int64 segment_id, OlapBytes rows, CommandId command)
{
	bool nulls[SEGMENT_COLUMNS];
	Datum values[SEGMENT_COLUMNS] = {
		[SEGMENT_ID] = Int64GetDatum(list_id_reserve(table)),
		[SEGMENT_DELETES_FROM] = Int64GetDatum(segment_id),
		[SEGMENT_SUMMARY] = checksummed_datum(rows),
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
