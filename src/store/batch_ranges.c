#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "bridge/checksum.h"
#include "bridge/codec.h"
#include "store/batch_ranges.h"
#include "store/segment_columns.h"
#include "store/stores.h"

/* The row's number is the id of the time column. */
static int64
time_column_id(const Table *table)
{
	return table->engine.columns[table->engine.time_column].id;
}

BatchRanges
batch_ranges_read(const Table *table)
{
	BatchRanges result = {0};

	if (table->engine.time_column < 0)
		return result;

	Relation store = store_open(table, STORE_CHUNKS, AccessShareLock);
	SysScanDesc scan = store_scan(store, SnapshotSelf,
								  (int64[]){CHUNKS_BATCH_RANGES_KEY, time_column_id(table)}, 2);
	HeapTuple tuple = systable_getnext(scan);
	bool isnull = true;
	Datum data =
		tuple != NULL ? heap_getattr(tuple, CHUNK_DATA + 1, RelationGetDescr(store), &isnull) : 0;

	if (!isnull)
	{
		OlapBytes bytes;

		if (!checksummed_bytes(data, &bytes))
			codec_report_damage();
		result.ranges = memcpy(palloc(bytes.size), bytes.data, bytes.size);
		result.count = (int) (bytes.size / sizeof(TimeRange));
	}
	systable_endscan(scan);
	table_close(store, NoLock);
	return result;
}

bool
batch_ranges_contain(const BatchRanges *ranges, int64 time)
{
	/* From the end, as most streamed rows are later than all of them. */
	for (int i = ranges->count - 1; i >= 0 && time < ranges->ranges[i].to; i--)
	{
		if (time >= ranges->ranges[i].from)
			return true;
	}
	return false;
}

static BatchRanges
unite(BatchRanges old, TimeRange added)
{
	BatchRanges all = {palloc((old.count + 1) * sizeof(TimeRange))};
	int next = 0;

	while (next < old.count && old.ranges[next].to < added.from)
		all.ranges[all.count++] = old.ranges[next++];
	for (; next < old.count && old.ranges[next].from <= added.to; next++)
		added =
			(TimeRange){Min(added.from, old.ranges[next].from), Max(added.to, old.ranges[next].to)};
	all.ranges[all.count++] = added;
	while (next < old.count)
		all.ranges[all.count++] = old.ranges[next++];
	return all;
}

void
batch_ranges_add(const Table *table, TimeRange added)
{
	BatchRanges all = unite(batch_ranges_read(table), added);
	Relation store = store_open(table, STORE_CHUNKS, RowExclusiveLock);
	int64 key[] = {CHUNKS_BATCH_RANGES_KEY, time_column_id(table)};
	bool nulls[CHUNK_COLUMNS] = {false};
	Datum values[CHUNK_COLUMNS] = {
		[CHUNK_SEGMENT_ID] = Int64GetDatum(key[0]),
		[CHUNK_NUMBER] = Int64GetDatum(key[1]),
		[CHUNK_DATA] =
			checksummed_datum((OlapBytes){(char *) all.ranges, all.count * sizeof(TimeRange)}),
	};

	store_delete(store, SnapshotSelf, key, lengthof(key));
	store_insert(store, values, nulls, GetCurrentCommandId(true));
	table_close(store, NoLock);
	CommandCounterIncrement();
}
