/* The views olap.progress, olap.streams and olap.rejected_messages. */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "admin/visibility.h"
#include "store/lifecycle.h"
#include "store/options.h"
#include "store/stream_columns.h"
#include "store/stream_options.h"
#include "stream/offsets.h"
#include "stream/targets.h"
#include "workers/board.h"
#include "workers/workers.h"

PG_FUNCTION_INFO_V1(olap_list_progress);
PG_FUNCTION_INFO_V1(olap_list_streams);
PG_FUNCTION_INFO_V1(olap_list_rejected_messages);

#define MAX_VIEW_COLUMNS 16

/* Filled from left to right. */
typedef struct ViewRow
{
	Datum values[MAX_VIEW_COLUMNS];
	bool nulls[MAX_VIEW_COLUMNS];
	int count;
} ViewRow;

static void
add_if(ViewRow *row, bool present, Datum value)
{
	row->values[row->count] = value;
	row->nulls[row->count++] = !present;
}

static void
add(ViewRow *row, Datum value)
{
	add_if(row, true, value);
}

static void
add_text(ViewRow *row, const char *text)
{
	add_if(row, text != NULL, text != NULL ? CStringGetTextDatum(text) : (Datum) 0);
}

static void
emit(ReturnSetInfo *result, ViewRow *row)
{
	tuplestore_putvalues(result->setResult, result->setDesc, row->values, row->nulls);
}

static TableEntry
read_board(const Table *table)
{
	board_lock();

	TableEntry entry = *board_table(table->relid);

	board_unlock();
	return entry;
}

static void
add_progress(ReturnSetInfo *result, Relation relation, const Table *table)
{
	static const char *const tasks[] = {[OLAP_MERGE_OPEN] = "merge",
										[OLAP_MERGE_SEAL] = "seal",
										[OLAP_MERGE_REBUILD] = "rebuild",
										[OLAP_MERGE_SEALED] = "merge"};
	Progress progress = read_board(table).progress;
	ViewRow row = {0};

	if (progress.pid == 0)
		return;
	add(&row, ObjectIdGetDatum(table->relid));
	add_text(&row, tasks[progress.kind]);
	add(&row, Int64GetDatum(progress.done));
	add(&row, Int64GetDatum(progress.total));
	add(&row, TimestampTzGetDatum(progress.started));
	add(&row, Int32GetDatum(progress.pid));
	emit(result, &row);
}

Datum
olap_list_progress(PG_FUNCTION_ARGS)
{
	return list_visible_tables(fcinfo, false, add_progress);
}

static const char *
name_state(const Table *table, const StreamState *state, const char *error)
{
	if (state->stop_reason != NULL)
		return "stopped";
	if (state->paused)
		return "paused";
	if (RecoveryInProgress())
		return "standby";
	if (streams_are_disabled())
		return "disabled";
	if (!stores_are_active(table))
		return "inactive";
	if (error != NULL)
		return "retrying";
	return state->partition_limit == 0 ? "starting" : "running";
}

static const char *
describe_error(const Table *table, const StreamState *state)
{
	if (state->stop_reason != NULL && state->stop_detail != NULL && user_owns_table(table->relid))
		return psprintf("%s Its fault: %s", state->stop_reason, state->stop_detail);
	if (state->stop_reason != NULL)
		return state->stop_reason;

	TableEntry entry = read_board(table);

	return entry.stream.error[0] != '\0' ? pstrdup(entry.stream.error) : NULL;
}

static void
add_position(ViewRow *row, const PartitionState *partition)
{
	bool placed = partition->next_offset != OLAP_NO_OFFSET;
	bool has_lag = placed && partition->end_offset != OLAP_NO_OFFSET;
	int64 lag = Max(partition->end_offset - partition->next_offset, 0);
	bool has_time = IS_VALID_TIMESTAMP(partition->last_time);
	Interval *lag_time = palloc0(sizeof(Interval));

	if (lag > 0 && has_time)
		lag_time->time = Max(GetCurrentTimestamp() - partition->last_time, 0);
	add_if(row, placed, Int64GetDatum(partition->next_offset));
	add_if(row, has_lag, Int64GetDatum(lag));
	add_if(row, has_lag && (lag == 0 || has_time), IntervalPGetDatum(lag_time));
	add(row, Int64GetDatum(partition->rejected));
	add(row, Int64GetDatum(partition->missing_fields));
	add(row, Int64GetDatum(partition->skipped));
}

/* A partition that topic_partitions no longer names keeps its offset, but is not shown. */
static List *
followed_partitions(const Table *table, const StreamState *state)
{
	OlapPartitionSet followed = options_topic_partitions(table->options);
	List *partitions = NIL;

	for (int i = 0; i < state->partition_limit; i++)
	{
		if (state->partitions[i] != NULL && olap_partition_set_has(followed, i))
			partitions = lappend(partitions, state->partitions[i]);
	}
	return partitions;
}

static void
add_stream(ReturnSetInfo *result, Relation relation, const Table *table)
{
	const char *topic = option_find(table->options, "topic");

	if (topic == NULL)
		return;

	StreamState *state = stream_state_read(table, GetActiveSnapshot());
	const char *error = describe_error(table, state);
	const char *state_name = name_state(table, state, error);
	bool caught_up = read_board(table).stream.reached_mark > 0;
	List *partitions = followed_partitions(table, state);
	bool has_partitions = partitions != NIL;
	PartitionState unknown = {.next_offset = OLAP_NO_OFFSET};
	ListCell *cell;

	/* Until its partitions are known, a stream still has a row, to show its state. */
	if (!has_partitions)
		partitions = list_make1(&unknown);
	foreach(cell, partitions)
	{
		const PartitionState *partition = lfirst(cell);
		ViewRow row = {0};

		add(&row, ObjectIdGetDatum(table->relid));
		add_text(&row, has_partitions ? state->topic : topic);
		add_if(&row, has_partitions, Int32GetDatum(partition->partition));
		add_text(&row, state_name);
		add_position(&row, partition);
		add_text(&row, error);
		add(&row, BoolGetDatum(caught_up));
		emit(result, &row);
	}
}

Datum
olap_list_streams(PG_FUNCTION_ARGS)
{
	return list_visible_tables(fcinfo, false, add_stream);
}

/* The view's columns are the store's first, with the table in place of the number. */
static void
add_rejected_messages(ReturnSetInfo *result, Relation relation, const Table *table)
{
	if (!OidIsValid(store_find(table->schema, table->storage_id, STORE_REJECTED)))
		return;

	Relation store = store_open(table, STORE_REJECTED, AccessShareLock);
	SysScanDesc scan = store_scan(store, GetActiveSnapshot(), NULL, 0);
	HeapTuple tuple;
	ViewRow row;

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		heap_deform_tuple(tuple, RelationGetDescr(store), row.values, row.nulls);
		if (row.nulls[REJECTED_NUMBER] ||
			DatumGetInt64(row.values[REJECTED_NUMBER]) == STORE_HEADER_KEY)
			continue;
		row.values[REJECTED_NUMBER] = ObjectIdGetDatum(table->relid);
		emit(result, &row);
	}
	systable_endscan(scan);
	table_close(store, NoLock);
}

Datum
olap_list_rejected_messages(PG_FUNCTION_ARGS)
{
	return list_visible_tables(fcinfo, true, add_rejected_messages);
}
