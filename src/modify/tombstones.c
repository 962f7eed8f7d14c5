/* A tombstone's data is its time, and a column id and a value for each value that is not NULL. */
#include "postgres.h"

#include "access/heapam.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "access/xact.h"
#include "common/pg_prng.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "bridge/checksum.h"
#include "bridge/codec.h"
#include "modify/numbered_rows.h"
#include "modify/tombstones.h"
#include "store/segment_columns.h"
#include "store/stores.h"

/* Below the hash in a tombstone's number, to tell apart those of one hash. */
#define RANDOM_BITS 31

struct TombstoneScan
{
	const Table *table;
	MemoryContext memory;
	Relation store;
	Relation index;
	SysScanDesc rows;
	ItemPointerData place; /* of the last that was read */
};

typedef struct NewTombstone
{
	int64 number;
	Datum data;
} NewTombstone;

bool
removed_rows_leave_tombstones(const Table *table)
{
	return table->key != NULL && table->key->version_column >= 0;
}

TombstoneScan *
tombstones_open(const Table *table)
{
	TombstoneScan *scan = palloc0(sizeof(TombstoneScan));

	scan->table = table;
	scan->memory = CurrentMemoryContext;
	scan->store = store_open(table, STORE_CHUNKS, RowExclusiveLock);
	scan->index = index_open(store_primary_key(scan->store), AccessShareLock);
	return scan;
}

void
tombstones_seek(TombstoneScan *scan, uint32 hash)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->memory);
	ScanKeyData keys[2];

	ScanKeyInit(&keys[0], CHUNK_SEGMENT_ID + 1, BTEqualStrategyNumber, F_INT8EQ,
				Int64GetDatum(CHUNKS_TOMBSTONES_KEY));
	ScanKeyInit(&keys[1], CHUNK_NUMBER + 1, BTGreaterEqualStrategyNumber, F_INT8GE,
				Int64GetDatum((int64) hash << RANDOM_BITS));
	if (scan->rows != NULL)
		systable_endscan_ordered(scan->rows);
	scan->rows =
		systable_beginscan_ordered(scan->store, scan->index, SnapshotSelf, lengthof(keys), keys);
	MemoryContextSwitchTo(caller);
}

static void
parse_data(const OlapTable *table, OlapBytes bytes, Tombstone *tombstone)
{
	OlapValue *row = palloc0(table->column_count * sizeof(OlapValue));
	StringInfoData data = {.data = unconstify(char *, bytes.data), .len = (int) bytes.size};

	tombstone->written = pq_getmsgint64(&data);
	tombstone->row = row;
	while (data.cursor < data.len)
	{
		uint32 id = pq_getmsgint(&data, sizeof(uint32));
		OlapValue value;

		codec_read_value(&data, &value);
		for (int i = 0; i < table->column_count; i++)
		{
			if (table->columns[i].id == id)
				row[i] = value;
		}
	}
}

bool
tombstones_next(TombstoneScan *scan, Tombstone *tombstone)
{
	CHECK_FOR_INTERRUPTS();
	if (scan->rows == NULL)
		tombstones_seek(scan, 0);

	/* At its first dead entry, an index scan allocates what it frees at its end. */
	MemoryContext caller = MemoryContextSwitchTo(scan->memory);
	HeapTuple tuple = systable_getnext_ordered(scan->rows, ForwardScanDirection);
	Datum values[CHUNK_COLUMNS];
	bool nulls[CHUNK_COLUMNS];
	OlapBytes data;

	MemoryContextSwitchTo(caller);
	if (tuple == NULL)
		return false;
	heap_deform_tuple(tuple, RelationGetDescr(scan->store), values, nulls);
	if (nulls[CHUNK_DATA] ||
		!checksummed_bytes(PointerGetDatum(PG_DETOAST_DATUM_COPY(values[CHUNK_DATA])), &data))
		codec_report_damage();
	scan->place = tuple->t_self;
	tombstone->number = DatumGetInt64(values[CHUNK_NUMBER]);
	tombstone->hash = (uint32) (tombstone->number >> RANDOM_BITS);
	parse_data(&scan->table->stored, data, tombstone);
	return true;
}

void
tombstones_close(TombstoneScan *scan)
{
	if (scan->rows != NULL)
		systable_endscan_ordered(scan->rows);
	index_close(scan->index, NoLock);
	table_close(scan->store, NoLock);
	pfree(scan);
}

void
tombstones_note_drop(TombstoneChanges *changes, int64 number)
{
	int64 *kept = palloc(sizeof(int64));

	*kept = number;
	changes->dropped = lappend(changes->dropped, kept);
}

void
tombstones_note_add(TombstoneChanges *changes, const Table *table, const OlapKey *key, uint32 hash,
					const OlapValue *terms)
{
	NewTombstone *tombstone = palloc(sizeof(NewTombstone));
	StringInfoData data;

	initStringInfo(&data);
	pq_sendint64(&data, GetCurrentTimestamp());
	for (int i = 0; i < key->key_count + key->rank_count; i++)
	{
		if (terms[i].kind == OLAP_VALUE_NULL)
			continue;
		pq_sendint32(&data, table->stored.columns[key->columns[i].position].id);
		codec_write_value(&data, &terms[i]);
	}
	tombstone->number = (int64) hash << RANDOM_BITS | pg_prng_int32p(&pg_global_prng_state);
	tombstone->data = checksummed_datum((OlapBytes){data.data, data.len});
	pfree(data.data);
	changes->added = lappend(changes->added, tombstone);
}

void
tombstones_drop_current(TombstoneScan *scan)
{
	delete_at(scan->store, &scan->place);
}

void
tombstones_store(const Table *table, const TombstoneChanges *changes, CommandId command)
{
	if (changes->dropped == NIL && changes->added == NIL)
		return;

	Relation store = store_open(table, STORE_CHUNKS, RowExclusiveLock);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "olap tombstone", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	ListCell *cell;

	foreach(cell, changes->dropped)
	{
		delete_numbered(store, CHUNKS_TOMBSTONES_KEY, *(const int64 *) lfirst(cell));
		MemoryContextReset(scratch);
	}
	foreach(cell, changes->added)
	{
		const NewTombstone *added = lfirst(cell);

		insert_numbered(store, CHUNKS_TOMBSTONES_KEY, added->number, added->data, command);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	table_close(store, NoLock);
}

void
tombstones_drop_up_to(const Table *table, int64 limit)
{
	int position = table->hidden[HIDDEN_LOG_POSITION];
	TombstoneScan *scan = tombstones_open(table);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "olap tombstone", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	for (Tombstone found; tombstones_next(scan, &found); MemoryContextReset(scratch))
	{
		if (position < 0 || found.row[position].kind == OLAP_VALUE_NULL ||
			found.row[position].integer <= limit)
			tombstones_drop_current(scan);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	tombstones_close(scan);
}
