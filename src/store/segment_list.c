/*
 * Each backend keeps the list that it last read of a table, and has two ways to prove it current.
 * A snapshot equal to the one it was read under sees the same rows, unless this transaction has
 * written. Failing that, the visible row versions are compared with those it was made from, which
 * reads no summary. Neither relies on who wrote the store, so both hold on a standby.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "common/hashfn.h"
#include "common/string.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "bridge/varlena.h"
#include "store/deltas.h"
#include "store/segment_columns.h"
#include "store/segment_list.h"
#include "store/table_state.h"

#define STORE_VERSION 1

typedef struct RowVersion
{
	ItemPointerData place;
	TransactionId xmin;
} RowVersion;

typedef struct ListedSegment
{
	OlapSegment segment;
	SegmentInfo info;
} ListedSegment;

typedef struct CachedList
{
	Pinned pin; /* first: TableState points here */
	SegmentList list;
	Oid file;
	RowVersion *versions; /* in the order of the scan, with the header's */
	int version_count;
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

static TableScanDesc
begin_scan(Relation store, Snapshot snapshot)
{
	return table_beginscan_strat(store, snapshot, 0, NULL, false, false);
}

/* Only VACUUM FULL, CLUSTER and TRUNCATE can put another row of one xmin in a row's place. */
static Oid
file_of(Relation store)
{
	return store->rd_rel->relfilenode;
}

static bool
has_same_rows(const CachedList *cached, Relation store, Snapshot snapshot)
{
	if (cached->file != file_of(store))
		return false;

	TableScanDesc scan = begin_scan(store, snapshot);
	RowVersion *next = cached->versions;
	const RowVersion *end = next + cached->version_count;
	HeapTuple tuple;

	while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL && next < end &&
		   next->xmin == HeapTupleHeaderGetRawXmin(tuple->t_data) &&
		   ItemPointerEquals(&next->place, &tuple->t_self))
		next++;
	table_endscan(scan);
	return tuple == NULL && next == end;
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

	delta->segment_id = DatumGetInt64(values[SEGMENT_DELETES_FROM]);
	delta->version =
		hash_bytes_extended((const unsigned char *) &tuple->t_self, sizeof(ItemPointerData),
							(uint64) DatumGetInt64(values[SEGMENT_ID]) ^
								((uint64) HeapTupleHeaderGetRawXmin(tuple->t_data) << 32));
	delta->rows = datumCopy(values[SEGMENT_SUMMARY], false, -1);
	return delta;
}

/* False for the header row, and for a delta, which it adds to `deltas`. */
static bool
parse_row(const Table *table, Relation store, HeapTuple tuple, ListedSegment *listed, List **deltas)
{
	Datum values[SEGMENT_COLUMNS];
	bool nulls[SEGMENT_COLUMNS];

	heap_deform_tuple(tuple, RelationGetDescr(store), values, nulls);
	if (!nulls[SEGMENT_ID] && DatumGetInt64(values[SEGMENT_ID]) == STORE_HEADER_KEY)
	{
		segment_list_check_signature(table, values[SEGMENT_SUMMARY], nulls[SEGMENT_SUMMARY]);
		return false;
	}
	if (!nulls[SEGMENT_DELETES_FROM] && !nulls[SEGMENT_SUMMARY])
	{
		*deltas = lappend(*deltas, parse_delta(tuple, values));
		return false;
	}
	if (nulls[SEGMENT_ID] || nulls[SEGMENT_ROW_COUNT] || nulls[SEGMENT_STORED_BYTES] ||
		nulls[SEGMENT_CHUNK_COUNT] || nulls[SEGMENT_CREATED] || nulls[SEGMENT_SEALED] ||
		nulls[SEGMENT_SUMMARY] || DatumGetInt64(values[SEGMENT_ROW_COUNT]) < 0 ||
		DatumGetInt64(values[SEGMENT_ROW_COUNT]) > PG_UINT32_MAX)
		ereport(ERROR,
				(errcode(ERRCODE_DATA_CORRUPTED),
				 errmsg("the segment list of olap table \"%s\" is damaged", table->engine.name)));

	struct varlena *summary = PG_DETOAST_DATUM_COPY(values[SEGMENT_SUMMARY]);

	*listed = (ListedSegment){0};
	listed->segment.id = DatumGetInt64(values[SEGMENT_ID]);
	listed->segment.summary = varlena_bytes(PointerGetDatum(summary));
	listed->info.sealed = DatumGetBool(values[SEGMENT_SEALED]);
	listed->info.row_count = DatumGetInt64(values[SEGMENT_ROW_COUNT]);
	listed->info.stored_bytes = DatumGetInt64(values[SEGMENT_STORED_BYTES]);
	listed->info.chunk_count = (uint32) DatumGetInt64(values[SEGMENT_CHUNK_COUNT]);
	listed->info.created = DatumGetInt64(values[SEGMENT_CREATED]);
	parse_time_range(table, values, nulls, &listed->info);
	return true;
}

/* Of OlapSegments, or of the ListedSegments that start with them. */
static int
compare_ids(const void *left, const void *right)
{
	int64 left_id = ((const OlapSegment *) left)->id;
	int64 right_id = ((const OlapSegment *) right)->id;

	return (left_id > right_id) - (left_id < right_id);
}

static void
fill_list(SegmentList *list, ListedSegment *listed, int count)
{
	OlapSegment *segments = palloc(count * sizeof(OlapSegment));
	SegmentInfo *infos = palloc(count * sizeof(SegmentInfo));

	qsort(listed, count, sizeof(ListedSegment), compare_ids);
	for (int i = 0; i < count; i++)
	{
		segments[i] = listed[i].segment;
		infos[i] = listed[i].info;
		infos[i].first_row = list->row_count;
		list->row_count += infos[i].row_count;
		list->stored_bytes += infos[i].stored_bytes;
	}
	list->count = count;
	list->segments = segments;
	list->infos = infos;
}

static CachedList *
read_rows(const Table *table, Relation store, Snapshot snapshot)
{
	CachedList *cached = palloc0(sizeof(CachedList));
	TableScanDesc scan = begin_scan(store, snapshot);
	int capacity = 16;
	int count = 0;
	ListedSegment *listed = palloc(capacity * sizeof(ListedSegment));
	const CachedList *previous = (CachedList *) table->state->segment_list;
	List *deltas = NIL;
	HeapTuple tuple;

	cached->file = file_of(store);
	cached->versions = palloc(capacity * sizeof(RowVersion));
	cached->running = palloc(0);
	while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		if (cached->version_count == capacity)
		{
			capacity *= 2;
			listed = repalloc(listed, capacity * sizeof(ListedSegment));
			cached->versions = repalloc(cached->versions, capacity * sizeof(RowVersion));
		}
		cached->versions[cached->version_count++] =
			(RowVersion){tuple->t_self, HeapTupleHeaderGetRawXmin(tuple->t_data)};
		count += parse_row(table, store, tuple, &listed[count], &deltas);
	}
	table_endscan(scan);

	if (count > 0)
		table_require_column_ids(table);
	fill_list(&cached->list, listed, count);
	deltas_apply(table, deltas, &cached->list, previous != NULL ? &previous->list : NULL);
	pfree(listed);
	return cached;
}

static CachedList *
replace_cached_list(const Table *table, Relation store, Snapshot snapshot)
{
	MemoryContext memory = AllocSetContextCreate(CurrentMemoryContext, "olap segment list",
												 ALLOCSET_START_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	CachedList *cached = read_rows(table, store, snapshot);

	MemoryContextSwitchTo(caller);
	pin_for_cache(&cached->pin, memory);
	if (table->state->segment_list != NULL)
		unpin_for_cache(table->state->segment_list);
	table->state->segment_list = &cached->pin;
	return cached;
}

const SegmentList *
segment_list_read(const Table *table, Snapshot snapshot)
{
	CachedList *cached = (CachedList *) table->state->segment_list;

	Assert(IsMVCCSnapshot(snapshot));
	if (cached == NULL || !has_same_snapshot(cached, snapshot))
	{
		Relation store = store_open(table, STORE_SEGMENTS, AccessShareLock);

		if (cached == NULL || !has_same_rows(cached, store, snapshot))
			cached = replace_cached_list(table, store, snapshot);
		table_close(store, NoLock);
		remember_snapshot(cached, snapshot);
	}
	pin_for_current_context(&cached->pin);
	return &cached->list;
}

int
segment_list_find(const SegmentList *list, int64 id)
{
	const OlapSegment *found = bsearch(&(OlapSegment){.id = id}, list->segments, list->count,
									   sizeof(OlapSegment), compare_ids);

	return found != NULL ? (int) (found - list->segments) : -1;
}
