/*
 * Each backend keeps the list that it last read of a table, and has two ways to prove it current.
 * A snapshot equal to the one it was read under sees the same rows, unless this transaction has
 * written. Failing that, the visible row versions are compared with those it was made from, which
 * reads no summary; only new ones are parsed. Neither relies on who wrote the store, so both hold
 * on a standby.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/xact.h"
#include "common/hashfn.h"
#include "common/string.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "bridge/varlena.h"
#include "store/deltas.h"
#include "store/list_scan.h"
#include "store/manifest.h"
#include "store/segment_list.h"
#include "store/table_state.h"

#define STORE_VERSION 1
/* Small, because a stream worker keeps this many unlisted rows for each of its tables. */
#define SPARE_ARENA_ROWS 8

/* A segment, a delta, or with neither the header. */
typedef struct ParsedRow
{
	OlapSegment segment; /* its id is 0 in another kind of row */
	SegmentInfo info;
	Delta *delta;
} ParsedRow;

/* Holds the parsed rows of successive lists, until half of them are no longer listed. */
typedef struct RowArena
{
	Pinned pin;
	int64 row_count;
} RowArena;

typedef struct CachedList
{
	Pinned pin; /* first: TableState points here */
	SegmentList list;
	Oid file;
	ListRows rows;
	const ParsedRow **parsed; /* beside `rows` */
	RowArena *arena;
	/* The snapshot that last proved it; InvalidTransactionId if none can. */
	TransactionId xmax;
	TransactionId *running;
	uint32 running_count;
	int32 running_sub_count;
} CachedList;

char *
segment_list_signature(void)
{
	return psprintf("olap_fdw %d %s", STORE_VERSION, GetDatabaseEncodingName());
}

void
segment_list_check_signature(const Table *table, Datum signature, bool isnull)
{
	const char *found = isnull ? "" : TextDatumGetCString(signature);
	const char *expected = segment_list_signature();

	if (strcmp(found, expected) != 0)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("olap table \"%s\" was stored by another version or in another encoding",
						table->engine.name),
				 errdetail("Its stores are marked \"%s\", and this database needs \"%s\".",
						   pg_is_ascii(found) ? found : "?", expected),
				 errhint("Restore it into a database like the original, and move its rows with "
						 "COPY.")));
}

/* A serializable transaction must scan, for the predicate lock. */
static bool
snapshot_alone_decides(void)
{
	return !TransactionIdIsValid(GetTopTransactionIdIfAny()) && !IsolationIsSerializable();
}

static bool
same_ids(const TransactionId *left, const TransactionId *right, size_t count)
{
	return count == 0 || memcmp(left, right, count * sizeof(TransactionId)) == 0;
}

static bool
has_same_snapshot(const CachedList *cached, Snapshot snapshot)
{
	return cached->xmax == snapshot->xmax && cached->running_count == snapshot->xcnt &&
		   cached->running_sub_count == snapshot->subxcnt && !snapshot->suboverflowed &&
		   same_ids(cached->running, snapshot->xip, snapshot->xcnt) &&
		   same_ids(cached->running + snapshot->xcnt, snapshot->subxip, snapshot->subxcnt) &&
		   snapshot_alone_decides();
}

static void
remember_snapshot(CachedList *cached, Snapshot snapshot)
{
	cached->xmax = InvalidTransactionId;
	if (!snapshot_alone_decides() || snapshot->suboverflowed)
		return;

	cached->running =
		repalloc(cached->running, (snapshot->xcnt + snapshot->subxcnt) * sizeof(TransactionId));
	for (uint32 i = 0; i < snapshot->xcnt; i++)
		cached->running[i] = snapshot->xip[i];
	for (int32 i = 0; i < snapshot->subxcnt; i++)
		cached->running[snapshot->xcnt + i] = snapshot->subxip[i];
	cached->running_count = snapshot->xcnt;
	cached->running_sub_count = snapshot->subxcnt;
	cached->xmax = snapshot->xmax;
}

/* Only VACUUM FULL, CLUSTER and TRUNCATE can put another row of one xmin in a row's place. */
static Oid
file_of(Relation store)
{
	return store->rd_rel->relfilenode;
}

static bool
is_same_version(RowVersion *left, RowVersion *right)
{
	return left->id == right->id && left->xmin == right->xmin &&
		   ItemPointerEquals(&left->place, &right->place);
}

static bool
are_same_rows(ListRows left, ListRows right)
{
	int same = 0;

	while (same < Min(left.count, right.count) &&
		   is_same_version(&left.versions[same], &right.versions[same]))
		same++;
	return same == left.count && same == right.count;
}

static void
parse_time_range(const Table *table, const Datum *values, const bool *nulls, SegmentInfo *info)
{
	int position = table->engine.time_column;

	info->has_time =
		position >= 0 && !nulls[SEGMENT_TIME_COLUMN] && !nulls[SEGMENT_MIN_TIME] &&
		!nulls[SEGMENT_MAX_TIME] &&
		DatumGetInt64(values[SEGMENT_TIME_COLUMN]) == table->engine.columns[position].id;
	info->min_time = info->has_time ? DatumGetInt64(values[SEGMENT_MIN_TIME]) : 0;
	info->max_time = info->has_time ? DatumGetInt64(values[SEGMENT_MAX_TIME]) : 0;
}

static Delta *
parse_delta(HeapTuple tuple, const Datum *values)
{
	Delta *delta = palloc(sizeof(Delta));

	delta->id = DatumGetInt64(values[SEGMENT_ID]);
	delta->segment_id = DatumGetInt64(values[SEGMENT_DELETES_FROM]);
	delta->version =
		hash_bytes_extended((const unsigned char *) &tuple->t_self, sizeof(ItemPointerData),
							(uint64) DatumGetInt64(values[SEGMENT_ID]) ^
								((uint64) HeapTupleHeaderGetRawXmin(tuple->t_data) << 32));
	delta->rows = datumCopy(values[SEGMENT_SUMMARY], false, -1);
	return delta;
}

static void
parse_row(const Table *table, Relation store, HeapTuple tuple, ParsedRow *listed)
{
	Datum values[SEGMENT_COLUMNS];
	bool nulls[SEGMENT_COLUMNS];

	heap_deform_tuple(tuple, RelationGetDescr(store), values, nulls);
	if (!nulls[SEGMENT_ID] && DatumGetInt64(values[SEGMENT_ID]) == STORE_HEADER_KEY)
	{
		segment_list_check_signature(table, values[SEGMENT_SUMMARY], nulls[SEGMENT_SUMMARY]);
		return;
	}
	if (!nulls[SEGMENT_DELETES_FROM] && !nulls[SEGMENT_SUMMARY])
	{
		listed->delta = parse_delta(tuple, values);
		return;
	}
	if (nulls[SEGMENT_ID] || nulls[SEGMENT_ROW_COUNT] || nulls[SEGMENT_STORED_BYTES] ||
		nulls[SEGMENT_CHUNK_COUNT] || nulls[SEGMENT_CREATED] || nulls[SEGMENT_SEALED] ||
		nulls[SEGMENT_SUMMARY] || DatumGetInt64(values[SEGMENT_ID]) <= 0 ||
		DatumGetInt64(values[SEGMENT_ROW_COUNT]) < 0 ||
		DatumGetInt64(values[SEGMENT_ROW_COUNT]) > PG_UINT32_MAX)
		raise_damaged_list(table);

	struct varlena *summary = PG_DETOAST_DATUM_COPY(values[SEGMENT_SUMMARY]);

	listed->segment.id = DatumGetInt64(values[SEGMENT_ID]);
	listed->segment.summary = varlena_bytes(PointerGetDatum(summary));
	if (!olap_summary_is_intact(listed->segment.summary, DatumGetInt64(values[SEGMENT_ROW_COUNT])))
		listed->segment.summary.size = 0;
	listed->info.sealed = DatumGetBool(values[SEGMENT_SEALED]);
	listed->info.row_count = DatumGetInt64(values[SEGMENT_ROW_COUNT]);
	listed->info.stored_bytes = DatumGetInt64(values[SEGMENT_STORED_BYTES]);
	listed->info.chunk_count = (uint32) DatumGetInt64(values[SEGMENT_CHUNK_COUNT]);
	listed->info.created = DatumGetInt64(values[SEGMENT_CREATED]);
	parse_time_range(table, values, nulls, &listed->info);
}

static const ParsedRow *
read_row(const Table *table, Relation store, const RowVersion *version, RowArena *arena)
{
	MemoryContext caller = MemoryContextSwitchTo(arena->pin.memory);
	ParsedRow *parsed = palloc0(sizeof(ParsedRow));
	HeapTupleData tuple = {.t_self = version->place};
	Buffer buffer;

	CHECK_FOR_INTERRUPTS();
	arena->row_count++;
	if (!heap_fetch(store, SnapshotAny, &tuple, &buffer, false))
		raise_damaged_list(table);
	parse_row(table, store, &tuple, parsed);
	ReleaseBuffer(buffer);
	MemoryContextSwitchTo(caller);
	return parsed;
}

/* The result is pinned for the current memory context. */
static RowArena *
choose_arena(const CachedList *previous, int row_count)
{
	if (previous != NULL && previous->arena->row_count <= 2 * (int64) row_count + SPARE_ARENA_ROWS)
	{
		pin_for_current_context(&previous->arena->pin);
		return previous->arena;
	}

	MemoryContext memory = AllocSetContextCreate(CurrentMemoryContext, "olap segment summaries",
												 ALLOCSET_START_SMALL_SIZES);
	RowArena *arena = MemoryContextAllocZero(memory, sizeof(RowArena));

	pin_for_cache(&arena->pin, memory);
	pin_for_current_context(&arena->pin);
	unpin_for_cache(&arena->pin);
	return arena;
}

static void
parse_new_rows(const Table *table, Relation store, CachedList *cached, const CachedList *previous)
{
	cached->arena = choose_arena(previous, cached->rows.count);
	cached->parsed = palloc(cached->rows.count * sizeof(ParsedRow *));

	ListRows old =
		previous != NULL && previous->arena == cached->arena ? previous->rows : (ListRows){0};

	for (int i = 0, next = 0; i < cached->rows.count; i++)
	{
		RowVersion *version = &cached->rows.versions[i];

		while (next < old.count && old.versions[next].id < version->id)
			next++;
		cached->parsed[i] = next < old.count && is_same_version(&old.versions[next], version)
								? previous->parsed[next]
								: read_row(table, store, version, cached->arena);
	}
}

/* Returns the deltas. */
static List *
fill_list(CachedList *cached)
{
	SegmentList *list = &cached->list;
	OlapSegment *segments = palloc(cached->rows.count * sizeof(OlapSegment));
	SegmentInfo *infos = palloc(cached->rows.count * sizeof(SegmentInfo));
	List *deltas = NIL;

	for (int i = 0; i < cached->rows.count; i++)
	{
		const ParsedRow *row = cached->parsed[i];

		if (row->delta != NULL)
			deltas = lappend(deltas, row->delta);
		if (row->segment.id == 0)
			continue;
		segments[list->count] = row->segment;
		infos[list->count] = row->info;
		infos[list->count++].first_row = list->row_count;
		list->row_count += row->info.row_count;
		list->stored_bytes += row->info.stored_bytes;
	}
	list->segments = segments;
	list->infos = infos;
	return deltas;
}

static CachedList *
make_list(const Table *table, Relation store, ListRows rows, const CachedList *previous)
{
	MemoryContext memory = AllocSetContextCreate(CurrentMemoryContext, "olap segment list",
												 ALLOCSET_START_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	CachedList *cached = palloc0(sizeof(CachedList));
	size_t size = rows.count * sizeof(RowVersion);

	cached->file = file_of(store);
	cached->rows = (ListRows){memcpy(palloc(size), rows.versions, size), rows.count};
	cached->running = palloc(0);
	parse_new_rows(table, store, cached, previous);

	List *deltas = fill_list(cached);

	if (cached->list.count > 0)
		table_require_column_ids(table);
	deltas_apply(table, deltas, &cached->list, previous != NULL ? &previous->list : NULL);
	MemoryContextSwitchTo(caller);
	pin_for_cache(&cached->pin, memory);
	return cached;
}

static CachedList *
refresh_list(const Table *table, Snapshot snapshot)
{
	Relation store = store_open(table, STORE_SEGMENTS, AccessShareLock);
	CachedList *cached = (CachedList *) table->state->segment_list;
	const CachedList *previous = cached != NULL && cached->file == file_of(store) ? cached : NULL;
	ListRows rows =
		list_rows_find(table, store, snapshot, previous != NULL ? previous->rows : (ListRows){0});

	if (previous == NULL || !are_same_rows(previous->rows, rows))
	{
		cached = make_list(table, store, rows, previous);
		if (table->state->segment_list != NULL)
			unpin_for_cache(table->state->segment_list);
		table->state->segment_list = &cached->pin;
	}
	pfree(rows.versions);
	table_close(store, NoLock);
	remember_snapshot(cached, snapshot);
	return cached;
}

const SegmentList *
segment_list_read(const Table *table, Snapshot snapshot)
{
	CachedList *cached = (CachedList *) table->state->segment_list;

	Assert(IsMVCCSnapshot(snapshot));
	if (cached == NULL || !has_same_snapshot(cached, snapshot))
		cached = refresh_list(table, snapshot);
	pin_for_current_context(&cached->pin);
	return &cached->list;
}

static int
compare_ids(const void *left, const void *right)
{
	int64 left_id = ((const OlapSegment *) left)->id;
	int64 right_id = ((const OlapSegment *) right)->id;

	return (left_id > right_id) - (left_id < right_id);
}

int
segment_list_find(const SegmentList *list, int64 id)
{
	const OlapSegment *found = bsearch(&(OlapSegment){.id = id}, list->segments, list->count,
									   sizeof(OlapSegment), compare_ids);

	return found != NULL ? (int) (found - list->segments) : -1;
}
