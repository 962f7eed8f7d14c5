#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "lib/ilist.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "bridge/codec.h"
#include "bridge/error.h"
#include "bridge/settings.h"
#include "modify/deleter.h"
#include "modify/staged.h"
#include "modify/writer.h"
#include "store/lifecycle.h"

/* The engine takes rows column by column: a batch amortises that and still fits the L2 cache. */
#define BATCH_ROWS 128
#define BATCH_BYTES (32 * 1024)

/* The rest of a bulk load that is this long is sealed at once, rather than written twice. */
#define LEAST_SEALED_REST 65536

typedef struct HiddenSource
{
	const int64 *values;
	int step;
} HiddenSource;

struct Writer
{
	dlist_node link;
	bool is_listed;
	MemoryContext memory;
	MemoryContextCallback on_memory_deleted;
	MemoryContext scratch;

	const Table *table;
	Codec *codecs;
	CommandId command;
	int level; /* of its subtransaction */

	HiddenSource hidden[HIDDEN_COLUMNS];

	OlapValue *batch; /* rows on their way to the buffer, whose bytes are in `batch_bytes` */
	int batch_rows;
	char *batch_bytes;
	size_t batch_size;

	OlapWriter *buffer;
	int64 buffered_rows;
	size_t buffer_memory;
	bool has_sealed;
	StagedSegments staged;

	/* Set while the rows are nowhere safe. A caught error leaves it set, and fails the command. */
	bool rows_in_transit;
};

static dlist_head writers = DLIST_STATIC_INIT(writers);
static size_t memory_of_all_buffers;
static ExecutorStart_hook_type next_executor_start;

static void
account_memory(Writer *writer, size_t memory)
{
	memory_of_all_buffers += memory - writer->buffer_memory;
	writer->buffer_memory = memory;
}

static void
discard(void *argument)
{
	Writer *writer = argument;

	if (!writer->is_listed)
		return;
	dlist_delete(&writer->link);
	writer->is_listed = false;
	account_memory(writer, 0);
	olap_writer_destroy(writer->buffer);
}

Writer *
writer_create(Relation relation, CommandId command)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap writer", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Writer *writer = palloc0(sizeof(Writer));
	const Table *table = table_describe(relation);
	int column_count = table->engine.column_count;
	OlapError error;

	stores_activate(table);
	writer->memory = memory;
	writer->scratch = AllocSetContextCreate(memory, "olap row", ALLOCSET_DEFAULT_SIZES);
	writer->staged.memory = AllocSetContextCreate(memory, "olap staged", ALLOCSET_SMALL_SIZES);
	writer->table = table;
	writer->command = command;
	writer->level = GetCurrentTransactionNestLevel();
	writer->batch = palloc(sizeof(OlapValue) * BATCH_ROWS * table->stored.column_count);
	writer->batch_bytes = palloc(BATCH_BYTES);
	writer->codecs = palloc(column_count * sizeof(Codec));
	for (int i = 0; i < column_count; i++)
		codec_init(&writer->codecs[i], table->columns[i].type);

	settings_apply();
	writer->buffer = olap_writer_create(&table->stored, &error);
	if (writer->buffer == NULL)
		raise_engine_error(&error);
	writer->on_memory_deleted.func = discard;
	writer->on_memory_deleted.arg = writer;
	MemoryContextRegisterResetCallback(memory, &writer->on_memory_deleted);
	dlist_push_tail(&writers, &writer->link);
	writer->is_listed = true;
	MemoryContextSwitchTo(caller);
	return writer;
}

static void
begin_transit(Writer *writer)
{
	if (writer->rows_in_transit)
		ereport(ERROR, (errcode(ERRCODE_TRANSACTION_ROLLBACK),
						errmsg("rows for olap table \"%s\" were lost to an error that was caught",
							   writer->table->engine.name)));
	writer->rows_in_transit = true;
}

static void
buffer_rows(Writer *writer, const OlapValue *rows, size_t row_count)
{
	OlapError error;

	begin_transit(writer);
	if (row_count > 0 && !olap_writer_append(writer->buffer, rows, row_count, &error))
		raise_engine_error(&error);
	writer->rows_in_transit = false;
	writer->buffered_rows += (int64) row_count;
	account_memory(writer, olap_writer_memory(writer->buffer));
}

static void
buffer_batch(Writer *writer)
{
	buffer_rows(writer, writer->batch, writer->batch_rows);
	writer->batch_rows = 0;
	writer->batch_size = 0;
}

static bool
is_at_own_level(const Writer *writer)
{
	return GetCurrentTransactionNestLevel() == writer->level;
}

static SegmentSink *
create_sink(const Writer *writer)
{
	return segment_sink_create(writer->table, writer->command, GetCurrentTimestamp());
}

static void
store_staged(Writer *writer)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap staged store", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);

	staged_store(&writer->staged, create_sink(writer));
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
	if (is_at_own_level(writer))
		staged_clear(&writer->staged);
}

static void
encode_buffer(Writer *writer)
{
	Job *job = job_create();
	MemoryContext caller = MemoryContextSwitchTo(job_memory(job));
	bool seal = olap_writer_is_full(writer->buffer) ||
				(writer->has_sealed && writer->buffered_rows >= LEAST_SEALED_REST);
	OlapError error;

	writer->has_sealed = seal;
	if (is_at_own_level(writer))
		segment_serve_writes(job, create_sink(writer));
	else
		staged_serve_writes(job, &writer->staged);
	job_serve(job, OLAP_REQUEST_EVALUATE, writer->table->serve_evaluate, writer->table->star_trees);
	MemoryContextSwitchTo(caller);

	begin_transit(writer);
	job_start(job, olap_writer_flush(writer->buffer, seal, &error), &error);
	job_run(job);
	writer->rows_in_transit = false;
	writer->buffered_rows = 0;
	account_memory(writer, 0);
}

static void
flush(Writer *writer)
{
	buffer_batch(writer);
	if (writer->buffered_rows > 0)
		encode_buffer(writer);
	if (writer->staged.requests != NIL)
		store_staged(writer);
}

static bool
is_over_budget(void)
{
	return memory_of_all_buffers > (size_t) olap_query_memory_kb * 1024;
}

bool
writer_needs_room(const Writer *writer)
{
	return writer->batch_rows == 0 && (is_over_budget() || olap_writer_is_full(writer->buffer));
}

static Writer *
largest_writer(void)
{
	Writer *largest = NULL;
	dlist_iter iterator;

	dlist_foreach(iterator, &writers)
	{
		Writer *writer = dlist_container(Writer, link, iterator.cur);

		if (writer->buffered_rows > 0 &&
			(!largest || writer->buffer_memory > largest->buffer_memory))
			largest = writer;
	}
	return largest;
}

void
writer_make_room(Writer *writer)
{
	Writer *largest;

	if (olap_writer_is_full(writer->buffer))
		flush(writer);
	while (is_over_budget() && (largest = largest_writer()) != NULL)
		flush(largest);
}

/* Returns the size of the row's bytes. */
static size_t
encode_row(Writer *writer, TupleTableSlot *slot, OlapValue *row)
{
	const Table *table = writer->table;
	size_t size = 0;

	slot_getallattrs(slot);

	MemoryContext caller = MemoryContextSwitchTo(writer->scratch);

	for (int i = 0; i < table->engine.column_count; i++)
	{
		int place = table->columns[i].attnum - 1;

		codec_encode(&writer->codecs[i], slot->tts_values[place], slot->tts_isnull[place], &row[i]);
		size += row[i].size;
		/* The engine would refuse it too, but with the whole batch. */
		if (unlikely(row[i].size > OLAP_MAX_VALUE_BYTES))
			ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
							errmsg("value in column \"%s\" is too large for an olap table",
								   table->engine.columns[i].name),
							errdetail("It has %u bytes, and the limit is %u.", row[i].size,
									  (unsigned) OLAP_MAX_VALUE_BYTES)));
	}
	MemoryContextSwitchTo(caller);
	return size;
}

static void
keep_row_bytes(Writer *writer, OlapValue *row)
{
	for (int i = 0; i < writer->table->engine.column_count; i++)
	{
		if (row[i].kind != OLAP_VALUE_BYTES)
			continue;
		row[i].data = memcpy(writer->batch_bytes + writer->batch_size, row[i].data, row[i].size);
		writer->batch_size += row[i].size;
	}
}

void
writer_set_hidden(Writer *writer, HiddenColumn column, const int64 *values, int step)
{
	writer->hidden[column] = (HiddenSource){values, step};
}

static void
fill_hidden(Writer *writer, OlapValue *row)
{
	for (HiddenColumn column = 0; column < HIDDEN_COLUMNS; column++)
	{
		HiddenSource *source = &writer->hidden[column];
		int position = writer->table->hidden[column];

		if (position < 0)
			continue;
		row[position] = (OlapValue){.kind = OLAP_VALUE_NULL};
		if (source->values == NULL)
			continue;
		row[position] = (OlapValue){.kind = OLAP_VALUE_INTEGER, .integer = *source->values};
		source->values += source->step;
	}
}

void
writer_append(Writer *writer, TupleTableSlot *slot)
{
	const OlapTable *table = &writer->table->stored;
	OlapValue *row = writer->batch + (size_t) writer->batch_rows * table->column_count;

	if (unlikely(writer->staged.requests != NIL) && is_at_own_level(writer))
		store_staged(writer);

	size_t size = encode_row(writer, slot, row);

	if (table->column_count > writer->table->engine.column_count)
		fill_hidden(writer, row);
	/* A batch's last row needs no copy: its bytes are still there when the engine takes them. */
	writer->batch_rows++;
	if (writer->batch_rows < BATCH_ROWS && size <= BATCH_BYTES - writer->batch_size &&
		writer->buffered_rows + writer->batch_rows < table->segment_rows)
		keep_row_bytes(writer, row);
	else
		buffer_batch(writer);
	MemoryContextReset(writer->scratch);
	if (writer_needs_room(writer) && is_at_own_level(writer))
		writer_make_room(writer);
}

void
writer_append_values(Writer *writer, const OlapValue *rows, size_t row_count)
{
	const OlapTable *table = &writer->table->engine;

	buffer_batch(writer);
	while (row_count > 0)
	{
		int64 room = table->segment_rows - writer->buffered_rows;
		size_t count = Min(row_count, (size_t) (room > 0 ? Min(room, BATCH_ROWS) : BATCH_ROWS));

		CHECK_FOR_INTERRUPTS();
		for (size_t i = 0; i < count; i++)
		{
			OlapValue *row = writer->batch + i * writer->table->stored.column_count;

			memcpy(row, rows + i * table->column_count, table->column_count * sizeof(OlapValue));
			fill_hidden(writer, row);
		}
		buffer_rows(writer, writer->batch, count);
		rows += count * table->column_count;
		row_count -= count;
		if (is_at_own_level(writer))
			writer_make_room(writer);
	}
}

void
writer_finish(Writer *writer)
{
	flush(writer);
	MemoryContextDelete(writer->memory);
}

void
writers_flush_for_reader(Oid relid, Snapshot snapshot)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &writers)
	{
		Writer *writer = dlist_container(Writer, link, iterator.cur);

		if (writer->table->relid == relid && writer->command < snapshot->curcid)
			flush(writer);
	}
	deleters_flush(relid, snapshot->curcid);
}

static void
flush_for_executor(const QueryDesc *query)
{
	const PlannedStmt *plan = query->plannedstmt;
	dlist_iter iterator;
	ListCell *cell;

	/* A function in a parallel plan may read any table, and nothing can be written by then. */
	if (plan->parallelModeNeeded)
	{
		dlist_foreach(iterator, &writers)
			flush(dlist_container(Writer, link, iterator.cur));
		deleters_flush(InvalidOid, InvalidCommandId);
		return;
	}
	foreach(cell, plan->rtable)
	{
		const RangeTblEntry *entry = lfirst_node(RangeTblEntry, cell);
		bool only_inserted =
			plan->commandType == CMD_INSERT &&
			list_member_int(plan->resultRelations, foreach_current_index(cell) + 1);

		if (entry->rtekind == RTE_RELATION && !only_inserted)
			writers_flush_for_reader(entry->relid, query->snapshot);
	}
}

static void
start_executor(QueryDesc *query, int flags)
{
	if ((!dlist_is_empty(&writers) || deleters_are_open()) && query->snapshot != NULL &&
		!IsInParallelMode())
		flush_for_executor(query);
	(next_executor_start != NULL ? next_executor_start : standard_ExecutorStart)(query, flags);
}

/* The memory of a failed command may outlast the abort, but its rows must not. */
static void
end_level(int level, bool committed)
{
	dlist_mutable_iter iterator;

	dlist_foreach_modify(iterator, &writers)
	{
		Writer *writer = dlist_container(Writer, link, iterator.cur);

		if (writer->level < level)
			staged_end_level(&writer->staged, level, committed);
		else if (committed)
			writer->level = level - 1;
		else
			discard(writer);
	}
}

static void
on_subtransaction(SubXactEvent event, SubTransactionId id, SubTransactionId parent, void *argument)
{
	if (event == SUBXACT_EVENT_COMMIT_SUB || event == SUBXACT_EVENT_ABORT_SUB)
		end_level(GetCurrentTransactionNestLevel(), event == SUBXACT_EVENT_COMMIT_SUB);
}

static void
on_transaction(XactEvent event, void *argument)
{
	if (event == XACT_EVENT_ABORT)
		end_level(1, false);
	else if ((event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE) &&
			 !dlist_is_empty(&writers))
		elog(ERROR, "a writer of an olap table was never finished");
}

void
writers_init(void)
{
	next_executor_start = ExecutorStart_hook;
	ExecutorStart_hook = start_executor;
	RegisterSubXactCallback(on_subtransaction, NULL);
	RegisterXactCallback(on_transaction, NULL);
}
