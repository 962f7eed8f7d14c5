/* olap.seek_stream(). It asks the broker itself, so that the position is that of the call. */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "bridge/error.h"
#include "bridge/wait.h"
#include "store/options.h"
#include "stream/control.h"
#include "stream/decoding.h"
#include "stream/stream.h"

#define BROKER_TIMEOUT_MS 10000
#define LOOK_INTERVAL_MS 2
#define ALL_PARTITIONS (-1)

PG_FUNCTION_INFO_V1(olap_seek_stream);

typedef struct Seek
{
	int64 offset;              /* or OLAP_NO_OFFSET, and then: */
	OlapConsumerOptions where; /* only its start */
	int32 partition;
	bool has_moved;
} Seek;

static void
await_clients(int code, Datum argument)
{
	olap_kafka_await_clients();
}

static OlapLogs
wait_for_logs(OlapInspection *inspection)
{
	TimestampTz deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), BROKER_TIMEOUT_MS);
	OlapLogs logs;
	OlapError error;

	for (;;)
	{
		if (!olap_inspection_poll(inspection, &logs, &error))
			raise_engine_error(&error);
		if (logs.items != NULL)
			return logs;
		if (GetCurrentTimestamp() >= deadline)
			ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
					errmsg("%s", logs.trouble != NULL ? text_from_engine(logs.trouble)
													  : "Kafka does not answer"));
		wait_for(WAIT_FOR_BROKER, LOOK_INTERVAL_MS);
		CHECK_FOR_INTERRUPTS();
	}
}

static void
close_inspection(int code, Datum inspection)
{
	olap_inspection_close((OlapInspection *) DatumGetPointer(inspection));
}

/* The result is in the current memory context. */
static OlapLogs
inspect(const OlapConsumerOptions *options)
{
	static bool awaits_clients;
	OlapLogs logs;
	OlapError error;

	if (!awaits_clients)
		on_proc_exit(await_clients, 0);
	awaits_clients = true;

	OlapInspection *inspection = olap_inspection_open(options, &error);

	if (inspection == NULL)
		raise_engine_error(&error);
	PG_ENSURE_ERROR_CLEANUP(close_inspection, PointerGetDatum(inspection));
	{
		logs = wait_for_logs(inspection);
		logs.items =
			memcpy(palloc(sizeof(OlapLog) * logs.count), logs.items, sizeof(OlapLog) * logs.count);
	}
	PG_END_ENSURE_ERROR_CLEANUP(close_inspection, PointerGetDatum(inspection));
	olap_inspection_close(inspection);
	return logs;
}

static int64
offset_in(const Seek *seek, const OlapLog *log)
{
	if (seek->offset == OLAP_NO_OFFSET && seek->where.start == OLAP_START_AT_TIME)
		return log->at_time;
	if (seek->offset == OLAP_NO_OFFSET)
		return seek->where.start == OLAP_START_EARLIEST ? log->begin : log->end;
	if (seek->offset < log->begin || seek->offset > log->end)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("partition %d has no offset " INT64_FORMAT, log->partition, seek->offset),
			errhint("Give one from " INT64_FORMAT " to " INT64_FORMAT ".", log->begin, log->end));
	return seek->offset;
}

/* What a replaced log has kept of the old one is no later than the old one's horizon. */
static int64
find_cut(OlapConsumerOptions options, const PartitionState *old)
{
	options.position_count = 0;
	options.start = OLAP_START_AT_TIME;
	options.start_time = Min(old->witness.horizon, PG_INT64_MAX - 1) + 1;

	OlapLogs logs = inspect(&options);

	if (old->partition >= logs.count)
		return 0;
	return Min(logs.items[old->partition].at_time, old->witness.offset + 1);
}

/* Times can mislead, so one who names both the partition and the offset is believed. */
static void
respect_cut(const Seek *seek, PartitionState *partition)
{
	if (partition->next_offset >= partition->cut)
		return;
	if (seek->partition == ALL_PARTITIONS || seek->offset == OLAP_NO_OFFSET)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("partition %d seems to have been truncated at offset " INT64_FORMAT
					   ", and the rows before that would be doubled",
					   partition->partition, partition->cut),
				errhint("Seek to that offset. If earlier messages are not in the table, give both "
						"the partition and the offset of the first."));
	partition->cut = partition->next_offset;
}

static void
move(Seek *seek, const Table *table, StreamState *state, const OlapConsumerOptions *options,
	 const OlapLog *log)
{
	PartitionState *partition = stream_state_partition(state, log->partition);

	if (log->is_another)
	{
		int64 cut = find_cut(*options, partition);

		stream_state_forget(table, state, log->partition);
		partition = stream_state_partition(state, log->partition);
		partition->cut = cut;
	}
	partition->next_offset = offset_in(seek, log);
	if (table->key == NULL)
		respect_cut(seek, partition);
	partition->end_offset = log->end;
	partition->last_time = DT_NOBEGIN;
	partition->changed = true;
	seek->has_moved = true;
}

static void
seek_stream(void *argument, Relation relation, const Table *table, StreamState *state)
{
	Seek *seek = argument;
	const StreamConfig *config = stream_config_read(table);
	OlapConsumerOptions options = config->consumer;
	bool moves_all = seek->partition == ALL_PARTITIONS;

	if (!moves_all && !olap_partition_set_has(options.partitions, seek->partition))
		return;
	stream_adopt_topic(table, config, state);
	stream_state_positions(state, &options);
	/* The others would lose their start_from. */
	if (!moves_all && options.position_count == 0 && options.start != OLAP_START_EARLIEST)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the stream of table \"%s\" has not started", table->engine.name),
				errhint("Move all its partitions, or wait for it."));
	options.start = seek->where.start;
	options.start_time = seek->where.start_time;

	OlapLogs logs = inspect(&options);

	for (int i = 0; i < logs.count; i++)
	{
		if (moves_all ? olap_partition_set_has(options.partitions, i) : i == seek->partition)
			move(seek, table, state, &options, &logs.items[i]);
	}
	for (int i = logs.count; i < state->partition_limit; i++)
		stream_state_forget(table, state, i);
	state->seeks++;
	stream_state_set_stop(state, NULL, NULL);
}

static void
parse_position(const char *position, Seek *seek)
{
	char *end;
	long long offset = strtoll(position, &end, 10);
	bool is_number = end != position && *end == '\0';

	if (is_number ? offset < 0 : !stream_config_read_start("position", position, &seek->where))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid position \"%s\"", position),
				errhint("Give earliest, latest, an offset or a timestamp."));
	seek->offset = is_number ? offset : OLAP_NO_OFFSET;
}

Datum
olap_seek_stream(PG_FUNCTION_ARGS)
{
	Seek seek = {.partition = PG_ARGISNULL(2) ? ALL_PARTITIONS : PG_GETARG_INT32(2)};

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("the table and the position must not be NULL"));
	parse_position(option_trim(text_to_cstring(PG_GETARG_TEXT_PP(1))), &seek);
	if (PG_ARGISNULL(2) || seek.partition >= 0)
		control_streams(PG_GETARG_OID(0), "olap.seek_stream()", seek_stream, &seek);
	if (!PG_ARGISNULL(2) && !seek.has_moved)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the stream has no partition %d", seek.partition));
	PG_RETURN_VOID();
}
