#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "bridge/error.h"
#include "bridge/settings.h"
#include "modify/writer_state.h"
#include "store/lifecycle.h"

/* The engine takes rows column by column: a batch amortises that and still fits the L2 cache. */
#define BATCH_ROWS 128
#define BATCH_BYTES (32 * 1024)

/* The rest of a bulk load that is this long is sealed at once, rather than written twice. */
#define LEAST_SEALED_REST 65536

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
	open_writers_add(writer);
	if (table->key != NULL)
		keyed_writer_init(writer, relation);
	MemoryContextSwitchTo(caller);
	return writer;
}

static void
raise_rows_lost(const Writer *writer)
{
	ereport(ERROR, (errcode(ERRCODE_TRANSACTION_ROLLBACK),
					errmsg("rows for olap table \"%s\" were lost to an error that was caught",
						   writer->table->engine.name)));
}

static void
begin_transit(Writer *writer)
{
	if (writer->rows_in_transit)
		raise_rows_lost(writer);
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
	open_writers_account(writer, olap_writer_memory(writer->buffer));
}

void
writer_buffer_batch(Writer *writer)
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

/* In the current memory context, unless the outcome has to be staged. */
static void
remove_rivals(Writer *writer)
{
	if (is_at_own_level(writer))
	{
		upsert_store(upsert_decide(&writer->upserter));
		return;
	}

	MemoryContext caller = MemoryContextSwitchTo(writer->staged.memory);

	staged_add_outcome(&writer->staged, upsert_decide(&writer->upserter));
	MemoryContextSwitchTo(caller);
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
	begin_transit(writer);
	if (writer->table->key != NULL)
		remove_rivals(writer);
	if (is_at_own_level(writer))
		segment_serve_writes(job, create_sink(writer));
	else
		staged_serve_writes(job, &writer->staged);
	segment_serve_sealing(job, writer->table);
	MemoryContextSwitchTo(caller);

	job_start(job, olap_writer_flush(writer->buffer, seal, &error), &error);
	job_run(job);
	writer->rows_in_transit = false;
	writer->buffered_rows = 0;
	open_writers_account(writer, 0);
}

static void
store_buffer(Writer *writer)
{
	writer_buffer_batch(writer);
	/* An upsert has to meet the rows that a rollback has taken out of the store. */
	if (writer->staged.requests != NIL)
		store_staged(writer);
	if (writer->buffered_rows > 0)
		encode_buffer(writer);
	if (writer->staged.requests != NIL)
		store_staged(writer);
}

bool
writer_needs_room(const Writer *writer)
{
	return writer->batch_rows == 0 &&
		   (open_writers_are_over_budget() || olap_writer_is_full(writer->buffer));
}

void
writer_make_room(Writer *writer)
{
	Writer *largest;

	if (olap_writer_is_full(writer->buffer))
		store_buffer(writer);
	while (open_writers_are_over_budget() && (largest = open_writers_largest()) != NULL)
		store_buffer(largest);
}

void
writer_encode(Writer *writer, int position, Datum datum, bool isnull, OlapValue *row)
{
	MemoryContext caller = MemoryContextSwitchTo(writer->scratch);

	codec_encode(&writer->codecs[position], datum, isnull, &row[position]);
	MemoryContextSwitchTo(caller);
	/* The engine would refuse it too, but with the whole batch. */
	if (unlikely(row[position].size > OLAP_MAX_VALUE_BYTES))
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("value in column \"%s\" is too large for an olap table",
							   writer->table->engine.columns[position].name),
						errdetail("It has %u bytes, and the limit is %u.", row[position].size,
								  (unsigned) OLAP_MAX_VALUE_BYTES)));
}

void
writer_set_hidden(Writer *writer, HiddenColumn column, const int64 *values, int step)
{
	writer->hidden[column] = (HiddenSource){values, step};
}

/* False if the row is to be left out. */
static bool
complete_row(Writer *writer, OlapValue *row, int64 key_flags)
{
	const Table *table = writer->table;

	if (table->stored.column_count == table->engine.column_count)
		return true;
	for (HiddenColumn column = HIDDEN_KEY_HASH + 1; column < HIDDEN_COLUMNS; column++)
	{
		HiddenSource *source = &writer->hidden[column];
		int position = table->hidden[column];

		if (position < 0)
			continue;
		row[position] = (OlapValue){.kind = OLAP_VALUE_NULL};
		if (source->values == NULL)
			continue;
		row[position] = (OlapValue){.kind = OLAP_VALUE_INTEGER, .integer = *source->values};
		source->values += source->step;
	}
	return table->key == NULL || keyed_writer_complete(writer, row, key_flags);
}

/* False if they do not all fit. */
static bool
keep_row_bytes(Writer *writer, OlapValue *row)
{
	for (int i = 0; i < writer->table->engine.column_count; i++)
	{
		if (row[i].kind != OLAP_VALUE_BYTES)
			continue;
		if (row[i].size > BATCH_BYTES - writer->batch_size)
			return false;
		row[i].data = memcpy(writer->batch_bytes + writer->batch_size, row[i].data, row[i].size);
		writer->batch_size += row[i].size;
	}
	return true;
}

static OlapValue *
end_of_batch(const Writer *writer)
{
	return writer->batch + (size_t) writer->batch_rows * writer->table->stored.column_count;
}

OlapValue *
writer_next_row(Writer *writer)
{
	if (unlikely(writer->staged.requests != NIL) && is_at_own_level(writer))
		store_staged(writer);
	return end_of_batch(writer);
}

void
writer_take_row(Writer *writer, int64 key_flags)
{
	OlapValue *row = end_of_batch(writer);

	/* A batch's last row needs no copy: its bytes are still there when the engine takes them. */
	if (complete_row(writer, row, key_flags) &&
		(++writer->batch_rows == BATCH_ROWS ||
		 writer->buffered_rows + writer->batch_rows >= writer->table->engine.segment_rows ||
		 !keep_row_bytes(writer, row)))
		writer_buffer_batch(writer);
	MemoryContextReset(writer->scratch);
	if (writer_needs_room(writer) && is_at_own_level(writer))
		writer_make_room(writer);
}

static void
append_slot(Writer *writer, TupleTableSlot *slot)
{
	const Table *table = writer->table;
	OlapValue *row = writer_next_row(writer);

	slot_getallattrs(slot);
	for (int i = 0; i < table->engine.column_count; i++)
	{
		int place = table->columns[i].attnum - 1;

		writer_encode(writer, i, slot->tts_values[place], slot->tts_isnull[place], row);
	}
	writer_take_row(writer, writer->slot_flags);
}

void
writer_append(Writer *writer, TupleTableSlot *slot)
{
	if (writer->held != NULL)
		tuplestore_puttupleslot(writer->held, slot);
	else
		append_slot(writer, slot);
}

void
writer_append_values(Writer *writer, const OlapValue *rows, size_t row_count)
{
	const OlapTable *table = &writer->table->engine;

	writer_buffer_batch(writer);
	while (row_count > 0)
	{
		int64 room = table->segment_rows - writer->buffered_rows;
		size_t count = Min(row_count, (size_t) (room > 0 ? Min(room, BATCH_ROWS) : BATCH_ROWS));
		OlapValue *row = writer->batch;
		size_t kept = 0;

		CHECK_FOR_INTERRUPTS();
		for (size_t i = 0; i < count; i++, rows += table->column_count)
		{
			memcpy(row, rows, table->column_count * sizeof(OlapValue));
			kept += complete_row(writer, row, 0);
			row = writer->batch + kept * writer->table->stored.column_count;
		}
		buffer_rows(writer, writer->batch, kept);
		MemoryContextReset(writer->scratch);
		row_count -= count;
		if (is_at_own_level(writer))
			writer_make_room(writer);
	}
}

void
writer_hold_rows(Writer *writer)
{
	MemoryContext caller = MemoryContextSwitchTo(writer->memory);

	writer->held = tuplestore_begin_heap(false, false, work_mem);
	MemoryContextSwitchTo(caller);
}

static void
release_held_rows(Writer *writer)
{
	TupleTableSlot *row =
		MakeSingleTupleTableSlot(RelationGetDescr(writer->upserter.relation), &TTSOpsMinimalTuple);

	if (writer->is_releasing)
		raise_rows_lost(writer);
	writer->is_releasing = true;
	while (tuplestore_gettupleslot(writer->held, true, false, row))
	{
		CHECK_FOR_INTERRUPTS();
		append_slot(writer, row);
	}
	ExecDropSingleTupleTableSlot(row);
	tuplestore_clear(writer->held);
	writer->is_releasing = false;
}

void
writer_flush(Writer *writer)
{
	if (writer->held != NULL)
		release_held_rows(writer);
	store_buffer(writer);
}

void
writer_finish(Writer *writer)
{
	writer_flush(writer);
	if (writer->held != NULL)
		tuplestore_end(writer->held);
	MemoryContextDelete(writer->memory);
}
