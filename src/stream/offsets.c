#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/xact.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "store/lock.h"
#include "store/stores.h"
#include "store/stream_columns.h"
#include "stream/offsets.h"

/* Far more than a Kafka cluster can hold. */
#define MAX_PARTITIONS (1 << 22)

typedef struct Row
{
	Datum values[OFFSETS_COLUMN_COUNT];
	bool nulls[OFFSETS_COLUMN_COUNT];
} Row;

static int64
get_integer(const Row *row, int column, int64 otherwise)
{
	return row->nulls[column] ? otherwise : DatumGetInt64(row->values[column]);
}

static bool
get_flag(const Row *row, int column)
{
	return !row->nulls[column] && DatumGetBool(row->values[column]);
}

static const char *
get_text(const Row *row, int column)
{
	return row->nulls[column] ? NULL : TextDatumGetCString(row->values[column]);
}

static void
set(Row *row, int column, Datum value, bool present)
{
	row->values[column] = value;
	row->nulls[column] = !present;
}

static void
set_text(Row *row, int column, const char *value)
{
	if (value != NULL)
		set(row, column, CStringGetTextDatum(value), true);
}

static Row
new_row(int64 key)
{
	Row row = {0};

	memset(row.nulls, true, sizeof(row.nulls));
	set(&row, OFFSETS_PARTITION, Int64GetDatum(key), true);
	return row;
}

PartitionState *
stream_state_partition(StreamState *state, int32 partition)
{
	if (partition < 0 || partition >= MAX_PARTITIONS)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("a stream cannot have a partition %d", partition));
	if (partition >= state->partition_limit)
	{
		int limit = Max(partition + 1, state->partition_limit * 2);
		PartitionState **grown = palloc0(sizeof(PartitionState *) * limit);

		for (int i = 0; i < state->partition_limit; i++)
			grown[i] = state->partitions[i];
		state->partitions = grown;
		state->partition_limit = limit;
	}
	if (state->partitions[partition] == NULL)
	{
		state->partitions[partition] = palloc(sizeof(PartitionState));
		*state->partitions[partition] = (PartitionState){.partition = partition,
														 .next_offset = OLAP_NO_OFFSET,
														 .end_offset = OLAP_NO_OFFSET,
														 .last_time = DT_NOBEGIN,
														 .witness.offset = OLAP_NO_OFFSET};
	}
	return state->partitions[partition];
}

PartitionState *
stream_state_find(const StreamState *state, int32 partition)
{
	return partition >= 0 && partition < state->partition_limit ? state->partitions[partition]
																: NULL;
}

int64
stream_state_log(StreamState *state, int32 number)
{
	PartitionState *partition = stream_state_partition(state, number);

	if (partition->log == 0)
	{
		partition->log = ++state->last_log;
		partition->changed = state->changed = true;
	}
	return partition->log;
}

void
stream_state_positions(const StreamState *state, OlapConsumerOptions *options)
{
	OlapPosition *positions = palloc(sizeof(OlapPosition) * state->partition_limit);

	options->positions = positions;
	options->position_count = 0;
	for (int i = 0; i < state->partition_limit; i++)
	{
		const PartitionState *partition = state->partitions[i];

		if (partition != NULL)
			positions[options->position_count++] =
				(OlapPosition){i, partition->next_offset, partition->witness};
	}
}

static void
read_header(StreamState *state, const Row *row, ItemPointerData place)
{
	state->topic = get_text(row, OFFSETS_TOPIC);
	state->paused = get_flag(row, OFFSETS_PAUSED);
	state->stop_reason = get_text(row, OFFSETS_STOP_REASON);
	state->stop_detail = get_text(row, OFFSETS_STOP_DETAIL);
	state->rejected = get_integer(row, OFFSETS_REJECTED, 0);
	state->last_rejected = get_integer(row, OFFSETS_LAST_REJECTED, 0);
	state->last_log = get_integer(row, OFFSETS_LOG, 0);
	state->seeks = get_integer(row, OFFSETS_SEEKS, 0);
	state->row = place;
}

static void
read_partition(PartitionState *partition, const Row *row, ItemPointerData place)
{
	partition->next_offset = Max(get_integer(row, OFFSETS_NEXT_OFFSET, -1), OLAP_NO_OFFSET);
	partition->end_offset = Max(get_integer(row, OFFSETS_END_OFFSET, -1), OLAP_NO_OFFSET);
	partition->last_time = get_integer(row, OFFSETS_LAST_TIME, DT_NOBEGIN);
	partition->rejected = get_integer(row, OFFSETS_REJECTED, 0);
	partition->missing_fields = get_integer(row, OFFSETS_MISSING_FIELDS, 0);
	partition->skipped = get_integer(row, OFFSETS_SKIPPED, 0);
	partition->log = get_integer(row, OFFSETS_LOG, 0);
	partition->witness.offset = Max(get_integer(row, OFFSETS_WITNESS_OFFSET, -1), OLAP_NO_OFFSET);
	partition->witness.hash = get_integer(row, OFFSETS_WITNESS_HASH, 0);
	partition->witness.horizon = get_integer(row, OFFSETS_WITNESS_HORIZON, 0);
	partition->cut = get_integer(row, OFFSETS_CUT, 0);
	partition->row = place;
}

StreamState *
stream_state_read(const Table *table, Snapshot snapshot)
{
	StreamState *state = palloc0(sizeof(StreamState));
	Relation store = store_open(table, STORE_OFFSETS, AccessShareLock);
	SysScanDesc scan = store_scan(store, snapshot, NULL, 0);
	HeapTuple tuple;
	Row row;

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		heap_deform_tuple(tuple, RelationGetDescr(store), row.values, row.nulls);

		int64 key = get_integer(&row, OFFSETS_PARTITION, PG_INT64_MIN);

		if (key == STORE_HEADER_KEY)
			read_header(state, &row, tuple->t_self);
		else if (key >= 0 && key < MAX_PARTITIONS)
			read_partition(stream_state_partition(state, (int32) key), &row, tuple->t_self);
	}
	systable_endscan(scan);
	table_close(store, NoLock);
	return state;
}

StreamState *
stream_state_lock(const Table *table, bool wait)
{
	if (!table_lock(table, TABLE_LOCK_STREAM, wait))
		return NULL;

	Snapshot latest = RegisterSnapshot(GetLatestSnapshot());
	StreamState *state = stream_state_read(table, latest);

	UnregisterSnapshot(latest);
	return state;
}

static void
write_row(Relation store, ItemPointerData place, Row *row)
{
	if (ItemPointerIsValid(&place))
		store_update(store, &place, row->values, row->nulls);
	else
		store_insert(store, row->values, row->nulls, GetCurrentCommandId(true));
}

static void
write_header(Relation store, const StreamState *state)
{
	Row row = new_row(STORE_HEADER_KEY);

	set(&row, OFFSETS_REJECTED, Int64GetDatum(state->rejected), true);
	set(&row, OFFSETS_LAST_REJECTED, Int64GetDatum(state->last_rejected), true);
	set(&row, OFFSETS_LOG, Int64GetDatum(state->last_log), true);
	set(&row, OFFSETS_SEEKS, Int64GetDatum(state->seeks), true);
	set(&row, OFFSETS_PAUSED, BoolGetDatum(state->paused), true);
	set_text(&row, OFFSETS_TOPIC, state->topic);
	set_text(&row, OFFSETS_STOP_REASON, state->stop_reason);
	set_text(&row, OFFSETS_STOP_DETAIL, state->stop_detail);
	write_row(store, state->row, &row);
}

static void
write_partition(Relation store, const PartitionState *partition)
{
	Row row = new_row(partition->partition);

	set(&row, OFFSETS_NEXT_OFFSET, Int64GetDatum(partition->next_offset),
		partition->next_offset != OLAP_NO_OFFSET);
	set(&row, OFFSETS_END_OFFSET, Int64GetDatum(partition->end_offset),
		partition->end_offset != OLAP_NO_OFFSET);
	set(&row, OFFSETS_LAST_TIME, TimestampTzGetDatum(partition->last_time),
		partition->last_time != DT_NOBEGIN);
	set(&row, OFFSETS_REJECTED, Int64GetDatum(partition->rejected), true);
	set(&row, OFFSETS_MISSING_FIELDS, Int64GetDatum(partition->missing_fields), true);
	set(&row, OFFSETS_SKIPPED, Int64GetDatum(partition->skipped), true);
	set(&row, OFFSETS_LOG, Int64GetDatum(partition->log), true);
	set(&row, OFFSETS_WITNESS_OFFSET, Int64GetDatum(partition->witness.offset), true);
	set(&row, OFFSETS_WITNESS_HASH, Int64GetDatum(partition->witness.hash), true);
	set(&row, OFFSETS_WITNESS_HORIZON, Int64GetDatum(partition->witness.horizon), true);
	set(&row, OFFSETS_CUT, Int64GetDatum(partition->cut), true);
	write_row(store, partition->row, &row);
}

void
stream_state_write(const Table *table, const StreamState *state)
{
	Relation store = store_open(table, STORE_OFFSETS, RowExclusiveLock);

	if (state->changed)
		write_header(store, state);
	for (int i = 0; i < state->partition_limit; i++)
	{
		if (state->partitions[i] != NULL && state->partitions[i]->changed)
			write_partition(store, state->partitions[i]);
	}
	table_close(store, NoLock);
	CommandCounterIncrement();
}

void
stream_state_forget(const Table *table, StreamState *state, int32 number)
{
	PartitionState *partition = stream_state_find(state, number);

	if (partition == NULL)
		return;

	Relation store = store_open(table, STORE_OFFSETS, RowExclusiveLock);

	simple_heap_delete(store, &partition->row);
	table_close(store, NoLock);
	state->partitions[number] = NULL;
}

void
stream_state_set_topic(const Table *table, StreamState *state, const char *topic)
{
	for (int i = 0; i < state->partition_limit; i++)
		stream_state_forget(table, state, i);
	state->partition_limit = 0;
	state->topic = topic;
	stream_state_set_stop(state, NULL, NULL);
}

void
stream_state_set_stop(StreamState *state, const char *reason, const char *detail)
{
	state->stop_reason = reason;
	state->stop_detail = detail;
	state->changed = true;
}
