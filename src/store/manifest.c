#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/relscan.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"
#include "utils/snapmgr.h"

#include "bridge/checksum.h"
#include "store/list_ids.h"
#include "store/list_scan.h"
#include "store/manifest.h"

/* A dead row can cost every query a lookup in the index, of about a microsecond. */
#define MAX_DEAD_ROWS 8

typedef struct Manifest
{
	int64 id; /* 0 if there is none */
	int64 floor;
	const IdRange *ranges; /* ascending, and apart */
	int range_count;
} Manifest;

typedef struct Search
{
	Relation store;
	Snapshot snapshot;
	ListRows found;
	int capacity;
	ListRows known; /* those that the search has not passed */
	BlockNumber block_count;
} Search;

/* The next manifest's ranges, as they are gathered. */
typedef struct Draft
{
	StringInfoData ranges;
	IdRange *last;
	bool last_may_grow;
	int64 dead_rows;
} Draft;

/* False if the scan is at another kind of row. */
static bool
parse_manifest(const Table *table, const ListScan *scan, Manifest *manifest)
{
	Datum floor;
	Datum ranges;
	OlapBytes bytes;

	if (!list_row_get(scan->store, scan->tuple, SEGMENT_FLOOR, &floor))
		return false;
	if (!list_row_get(scan->store, scan->tuple, SEGMENT_SUMMARY, &ranges) ||
		!checksummed_bytes(ranges, &bytes))
		raise_damaged_list(table);

	int64 passed = PG_INT64_MIN;

	*manifest = (Manifest){scan->id, DatumGetInt64(floor),
						   memcpy(palloc(bytes.size), bytes.data, bytes.size),
						   (int) (bytes.size / sizeof(IdRange))};
	for (int i = 0; i < manifest->range_count; passed = manifest->ranges[i++].last)
	{
		if (manifest->ranges[i].first <= passed ||
			manifest->ranges[i].last < manifest->ranges[i].first)
			raise_damaged_list(table);
	}
	if (bytes.size % sizeof(IdRange) != 0 || passed >= manifest->floor ||
		manifest->floor > manifest->id)
		raise_damaged_list(table);
	return true;
}

static void
add_found(Search *search, int64 id, HeapTuple tuple)
{
	ListRows *found = &search->found;

	if (found->count == search->capacity)
	{
		search->capacity *= 2;
		found->versions = repalloc(found->versions, search->capacity * sizeof(RowVersion));
	}
	found->versions[found->count++] =
		(RowVersion){id, HeapTupleHeaderGetRawXmin(tuple->t_data), tuple->t_self};
}

static Search
begin_search(Relation store, Snapshot snapshot, int capacity)
{
	return (Search){store, snapshot, {palloc(capacity * sizeof(RowVersion))}, capacity};
}

static int
compare_descending(const void *left, const void *right)
{
	int64 a = ((const RowVersion *) left)->id;
	int64 b = ((const RowVersion *) right)->id;

	return (a < b) - (a > b);
}

/* Finds the rows after the manifest, newest first. Without one, those are all. */
static Manifest
search_back_to_manifest(const Table *table, Search *search)
{
	ListScan scan =
		list_scan_begin(search->store, search->snapshot, ALL_IDS, BackwardScanDirection);
	Manifest manifest = {.floor = PG_INT64_MIN};
	Manifest unusable;

	while (manifest.id == 0 && list_scan_next(&scan))
	{
		if (!parse_manifest(table, &scan, scan.index != NULL ? &manifest : &unusable))
			add_found(search, scan.id, scan.tuple);
	}
	if (scan.index == NULL)
		qsort(search->found.versions, search->found.count, sizeof(RowVersion), compare_descending);
	list_scan_end(&scan);
	return manifest;
}

static void
search_range(Search *search, IdRange ids)
{
	ListScan scan = list_scan_begin(search->store, search->snapshot, ids, ForwardScanDirection);

	while (list_scan_next(&scan))
		add_found(search, scan.id, scan.tuple);
	list_scan_end(&scan);
}

/* False unless the row is visible where it was. */
static bool
search_known_place(Search *search, int64 id)
{
	ListRows *known = &search->known;

	for (; known->count > 0 && known->versions->id < id; known->count--)
		known->versions++;
	if (known->count == 0 || known->versions->id != id ||
		ItemPointerGetBlockNumber(&known->versions->place) >= search->block_count)
		return false;

	HeapTupleData tuple = {.t_self = known->versions->place};
	Buffer buffer;
	Datum found_id;

	if (!heap_fetch(search->store, search->snapshot, &tuple, &buffer, false))
		return false;

	bool is_it =
		list_row_get(search->store, &tuple, SEGMENT_ID, &found_id) && DatumGetInt64(found_id) == id;

	if (is_it)
		add_found(search, id, &tuple);
	ReleaseBuffer(buffer);
	return is_it;
}

ListRows
list_rows_find(const Table *table, Relation store, Snapshot snapshot, ListRows known)
{
	Search newest = begin_search(store, snapshot, known.count + 16);

	PredicateLockRelation(store, snapshot);

	Manifest manifest = search_back_to_manifest(table, &newest);
	Search search = begin_search(store, snapshot, known.count + 16);

	search.known = known;
	search.block_count = manifest.id != 0 ? RelationGetNumberOfBlocks(store) : 0;
	for (int i = 0; i < manifest.range_count; i++)
	{
		IdRange ids = manifest.ranges[i];

		if (ids.first != ids.last || !search_known_place(&search, ids.first))
			search_range(&search, ids);
	}
	if (manifest.id != 0)
		search_range(&search, (IdRange){manifest.floor, manifest.id - 1});

	ListRows rows = search.found;

	rows.versions = repalloc(rows.versions, (rows.count + newest.found.count) * sizeof(RowVersion));
	while (newest.found.count > 0)
		rows.versions[rows.count++] = newest.found.versions[--newest.found.count];
	pfree(newest.found.versions);
	return rows;
}

static void
add_to_draft(Draft *draft, int64 id)
{
	/* An id comes twice if the owner has updated its row. */
	if (draft->last_may_grow || (draft->last != NULL && draft->last->last == id))
		draft->last->last = id;
	else
	{
		appendBinaryStringInfo(&draft->ranges, (const char *) &(IdRange){id, id}, sizeof(IdRange));
		draft->last = (IdRange *) (draft->ranges.data + draft->ranges.len) - 1;
	}
	draft->last_may_grow = true;
}

/* Keeps what is visible now, and what a running transaction has inserted or may not delete. */
static void
draft_range(Draft *draft, Relation store, IdRange ids, int64 old_manifest)
{
	ListScan scan = list_scan_begin(store, SnapshotAny, ids, ForwardScanDirection);
	SnapshotData dirty;
	bool is_empty = true;

	InitDirtySnapshot(dirty);
	draft->last_may_grow = false;
	for (; list_scan_next(&scan); is_empty = false)
	{
		if (scan.id != old_manifest &&
			table_tuple_satisfies_snapshot(store, scan.rows->slot, &dirty))
			add_to_draft(draft, scan.id);
		else
		{
			draft->last_may_grow = false;
			draft->dead_rows++;
		}
	}
	draft->dead_rows += is_empty;
	list_scan_end(&scan);
}

static void
store_manifest(const Table *table, int64 floor, const StringInfoData *ranges)
{
	bool nulls[SEGMENT_COLUMNS];
	Datum values[SEGMENT_COLUMNS] = {
		[SEGMENT_ID] = Int64GetDatum(list_id_reserve(table)),
		[SEGMENT_FLOOR] = Int64GetDatum(floor),
		[SEGMENT_SUMMARY] = checksummed_datum((OlapBytes){ranges->data, ranges->len}),
	};

	for (int i = 0; i < SEGMENT_COLUMNS; i++)
		nulls[i] = i != SEGMENT_ID && i != SEGMENT_FLOOR && i != SEGMENT_SUMMARY;
	list_row_insert(table, values, nulls, GetCurrentCommandId(true));
}

void
manifest_renew(const Table *table)
{
	Relation store = store_open(table, STORE_SEGMENTS, RowExclusiveLock);
	Search newest = begin_search(store, RegisterSnapshot(GetLatestSnapshot()), 16);
	Manifest old = search_back_to_manifest(table, &newest);
	int64 floor = Max(list_ids_settled(table), old.floor);
	Draft draft = {0};

	initStringInfo(&draft.ranges);
	for (int i = 0; i < old.range_count; i++)
		draft_range(&draft, store, old.ranges[i], old.id);
	draft_range(&draft, store, (IdRange){old.floor, floor - 1}, old.id);
	if (draft.dead_rows > MAX_DEAD_ROWS)
	{
		if (old.id != 0)
			store_delete(store, newest.snapshot, &old.id, 1);
		store_manifest(table, floor, &draft.ranges);
	}
	UnregisterSnapshot(newest.snapshot);
	table_close(store, NoLock);
}
