#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "bridge/checksum.h"
#include "bridge/codec.h"
#include "modify/numbered_rows.h"
#include "modify/source_marks.h"
#include "store/segment_columns.h"
#include "store/stores.h"

StaticAssertDecl(sizeof(SourceLog) == 32, "tables store this struct");

/* A copy of one column of the only row under the key. False if there is none. */
static bool
read_single(const Table *table, int64 key, int column, Datum *value)
{
	Relation store = store_open(table, STORE_CHUNKS, AccessShareLock);
	SysScanDesc scan = store_scan(store, SnapshotSelf, &key, 1);
	HeapTuple tuple = systable_getnext(scan);
	bool isnull = true;

	if (tuple != NULL)
		*value = heap_getattr(heap_copytuple(tuple), column + 1, RelationGetDescr(store), &isnull);
	systable_endscan(scan);
	table_close(store, NoLock);
	return !isnull;
}

/* It is the number of the only row of its kind. */
int64
truncation_read(const Table *table)
{
	Datum position;

	return read_single(table, CHUNKS_TRUNCATION_KEY, CHUNK_NUMBER, &position)
			   ? DatumGetInt64(position)
			   : PG_INT64_MIN;
}

void
truncation_store(const Table *table, int64 log_position)
{
	Relation store = store_open(table, STORE_CHUNKS, RowExclusiveLock);

	delete_numbered(store, CHUNKS_TRUNCATION_KEY, truncation_read(table));
	if (log_position != PG_INT64_MIN)
		insert_numbered(store, CHUNKS_TRUNCATION_KEY, log_position,
						checksummed_datum((OlapBytes){"", 0}), GetCurrentCommandId(true));
	table_close(store, NoLock);
}

SourceLog
source_log_read(const Table *table)
{
	SourceLog log = {0};
	Datum data;

	if (read_single(table, CHUNKS_SOURCE_LOG_KEY, CHUNK_DATA, &data))
	{
		OlapBytes bytes;

		if (!checksummed_bytes(data, &bytes) || bytes.size != sizeof(log))
			codec_report_damage();
		memcpy(&log, bytes.data, sizeof(log));
	}
	return log;
}

void
source_log_store(const Table *table, SourceLog log)
{
	Relation store = store_open(table, STORE_CHUNKS, RowExclusiveLock);

	delete_numbered(store, CHUNKS_SOURCE_LOG_KEY, 0);
	if (log.latest_time != 0)
		insert_numbered(store, CHUNKS_SOURCE_LOG_KEY, 0,
						checksummed_datum((OlapBytes){(const char *) &log, sizeof(log)}),
						GetCurrentCommandId(true));
	table_close(store, NoLock);
}
