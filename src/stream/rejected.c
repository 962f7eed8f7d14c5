#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "store/stores.h"
#include "store/stream_columns.h"
#include "stream/config.h"
#include "stream/rejected.h"

struct RejectedScan
{
	StreamState *state;
	Relation store;
	SysScanDesc rows;
	Datum values[REJECTED_COLUMN_COUNT];
	bool nulls[REJECTED_COLUMN_COUNT];
	Rejected present;
};

static void
count_rejected(StreamState *state, int32 number, int64 log, int change)
{
	PartitionState *partition = stream_state_find(state, number);

	state->rejected += change;
	state->changed = true;
	if (partition == NULL || partition->log != log)
		return;
	partition->rejected += change;
	partition->changed = true;
}

static Datum
to_bytea(OlapBytes bytes, bool *isnull)
{
	*isnull = bytes.data == NULL;
	return *isnull ? (Datum) 0
				   : PointerGetDatum(cstring_to_text_with_len(bytes.data, (int) bytes.size));
}

void
rejected_add(const Table *table, StreamState *state, const Slice *slice, size_t number)
{
	const OlapMessage *message = &slice->messages[number];
	Relation store = store_open(table, STORE_REJECTED, RowExclusiveLock);
	Datum values[REJECTED_COLUMN_COUNT];
	bool nulls[REJECTED_COLUMN_COUNT] = {0};
	TimestampTz time = 0;

	count_rejected(state, message->partition, slice->logs[number], 1);
	values[REJECTED_NUMBER] = Int64GetDatum(++state->last_rejected);
	values[REJECTED_AT] = TimestampTzGetDatum(GetCurrentTransactionStartTimestamp());
	values[REJECTED_TOPIC] = CStringGetTextDatum(state->topic);
	values[REJECTED_PARTITION] = Int32GetDatum(message->partition);
	values[REJECTED_OFFSET] = Int64GetDatum(message->offset);
	nulls[REJECTED_TIMESTAMP] = !kafka_time_to(message->timestamp, &time);
	values[REJECTED_TIMESTAMP] = TimestampTzGetDatum(time);
	values[REJECTED_REASON] = CStringGetTextDatum(slice->reasons[number]);
	values[REJECTED_KEY] = to_bytea(message->key, &nulls[REJECTED_KEY]);
	values[REJECTED_VALUE] = to_bytea(message->value, &nulls[REJECTED_VALUE]);
	values[REJECTED_LOG] = Int64GetDatum(slice->logs[number]);
	values[REJECTED_ARRIVAL] = Int64GetDatum(slice->arrivals[number]);
	store_insert(store, values, nulls, GetCurrentCommandId(true));
	table_close(store, NoLock);
}

RejectedScan *
rejected_scan_begin(const Table *table, StreamState *state, Snapshot snapshot)
{
	RejectedScan *scan = palloc0(sizeof(RejectedScan));

	scan->state = state;
	scan->store = store_open(table, STORE_REJECTED, RowExclusiveLock);
	scan->rows = store_scan(scan->store, snapshot, NULL, 0);
	return scan;
}

static int64
get_integer(const RejectedScan *scan, int column)
{
	return scan->nulls[column] ? 0 : DatumGetInt64(scan->values[column]);
}

const Rejected *
rejected_scan_next(RejectedScan *scan)
{
	HeapTuple tuple;

	do
	{
		CHECK_FOR_INTERRUPTS();
		if ((tuple = systable_getnext(scan->rows)) == NULL)
			return NULL;
		heap_deform_tuple(tuple, RelationGetDescr(scan->store), scan->values, scan->nulls);
	} while (get_integer(scan, REJECTED_NUMBER) == STORE_HEADER_KEY);
	scan->present = (Rejected){
		.row = tuple->t_self,
		.at = get_integer(scan, REJECTED_AT),
		.partition = DatumGetInt32(scan->values[REJECTED_PARTITION]),
		.origin = {get_integer(scan, REJECTED_LOG), get_integer(scan, REJECTED_OFFSET)},
		.arrival = get_integer(scan, REJECTED_ARRIVAL),
	};
	return &scan->present;
}

static OlapBytes
get_bytes(const RejectedScan *scan, int column)
{
	if (scan->nulls[column])
		return (OlapBytes){0};

	const bytea *bytes = DatumGetByteaPCopy(scan->values[column]);

	return (OlapBytes){VARDATA(bytes), VARSIZE(bytes) - VARHDRSZ};
}

OlapMessage
rejected_scan_message(const RejectedScan *scan)
{
	return (OlapMessage){
		.partition = scan->present.partition,
		.offset = scan->present.origin.offset,
		.timestamp = scan->nulls[REJECTED_TIMESTAMP]
						 ? -1
						 : kafka_time_from(get_integer(scan, REJECTED_TIMESTAMP)),
		.key = get_bytes(scan, REJECTED_KEY),
		.value = get_bytes(scan, REJECTED_VALUE),
	};
}

void
rejected_scan_end(RejectedScan *scan)
{
	systable_endscan(scan->rows);
	table_close(scan->store, NoLock);
	pfree(scan);
}

void
rejected_remove(RejectedScan *scan, const Rejected *rejected)
{
	ItemPointerData row = rejected->row;

	simple_heap_delete(scan->store, &row);
	count_rejected(scan->state, rejected->partition, rejected->origin.log, -1);
}

void
rejected_set_reason(RejectedScan *scan, const Rejected *rejected, const char *reason)
{
	HeapTupleData tuple = {.t_self = rejected->row};
	Datum values[REJECTED_COLUMN_COUNT];
	bool nulls[REJECTED_COLUMN_COUNT];
	Buffer buffer;

	if (!heap_fetch(scan->store, SnapshotAny, &tuple, &buffer, false))
		elog(ERROR, "a rejected message has vanished");
	heap_deform_tuple(&tuple, RelationGetDescr(scan->store), values, nulls);
	if (nulls[REJECTED_REASON] || strcmp(TextDatumGetCString(values[REJECTED_REASON]), reason) != 0)
	{
		values[REJECTED_REASON] = CStringGetTextDatum(reason);
		nulls[REJECTED_REASON] = false;
		store_update(scan->store, &tuple.t_self, values, nulls);
	}
	ReleaseBuffer(buffer);
}
