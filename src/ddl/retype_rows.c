#include "postgres.h"

#include "access/sysattr.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/tuplestore.h"

#include "bridge/subtransaction.h"
#include "ddl/retype_rows.h"
#include "modify/source_marks.h"
#include "modify/tombstones.h"
#include "modify/writer.h"
#include "store/row_reader.h"

struct SavedRows
{
	/* The rows and then the tombstones, each followed by its hidden values. */
	Tuplestorestate *tuples;
	TupleDesc hidden; /* NULL if the table had no hidden column */
	int64 row_count;
	int64 truncation;
	SourceLog source_log;
};

typedef struct Saving
{
	SavedRows *saved;
	const Table *table;
	ProjectionInfo *projection;
	ExprContext *context;
	TupleTableSlot *converted;
} Saving;

static void
convert(void *state)
{
	Saving *saving = state;

	CHECK_FOR_INTERRUPTS();
	saving->context->ecxt_scantuple->tts_tableOid = saving->table->relid;
	saving->converted = ExecProject(saving->projection);
}

static void
save_converted(const Saving *saving, const OlapValue *stored)
{
	Datum values[HIDDEN_COLUMNS];
	bool nulls[HIDDEN_COLUMNS];

	tuplestore_puttupleslot(saving->saved->tuples, saving->converted);
	if (saving->saved->hidden == NULL)
		return;
	for (HiddenColumn column = 0; column < HIDDEN_COLUMNS; column++)
	{
		int position = saving->table->hidden[column];

		nulls[column] = position < 0 || stored[position].kind != OLAP_VALUE_INTEGER;
		values[column] = Int64GetDatum(nulls[column] ? 0 : stored[position].integer);
	}
	tuplestore_putvalues(saving->saved->tuples, saving->saved->hidden, values, nulls);
}

/* A deleted key that does not fit its new type can never come back. */
static void
save_tombstones(Saving *saving)
{
	TombstoneScan *scan = tombstones_open(saving->table);
	TupleTableSlot *old = saving->context->ecxt_scantuple;
	MemoryContext caller = MemoryContextSwitchTo(saving->context->ecxt_per_tuple_memory);

	for (Tombstone found; tombstones_next(scan, &found); ResetExprContext(saving->context))
	{
		ExecStoreAllNullTuple(old);
		table_decode_row(saving->table, found.row, old->tts_values, old->tts_isnull);

		ErrorData *error = try_in_subtransaction(convert, saving);

		if (error == NULL)
			save_converted(saving, found.row);
		else if (ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_DATA_EXCEPTION &&
				 ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION)
			ReThrowError(error);
	}
	MemoryContextSwitchTo(caller);
	tombstones_close(scan);
}

static void
save_rows(Saving *saving)
{
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	RowReader *reader = row_reader_begin(
		saving->table, snapshot, segment_list_read(saving->table, snapshot),
		bms_make_singleton(InvalidAttrNumber - FirstLowInvalidHeapAttributeNumber), NULL);

	for (; row_reader_next(reader); ResetExprContext(saving->context))
	{
		MemoryContext caller = MemoryContextSwitchTo(saving->context->ecxt_per_tuple_memory);

		row_reader_fill(reader, saving->context->ecxt_scantuple);
		MemoryContextSwitchTo(caller);
		convert(saving);
		save_converted(saving, row_reader_stored(reader));
		saving->saved->row_count++;
	}
	row_reader_end(reader);
	UnregisterSnapshot(snapshot);
}

static SavedRows *
create_saved_rows(const Table *table)
{
	SavedRows *saved = palloc0(sizeof(SavedRows));

	saved->tuples = tuplestore_begin_heap(false, false, work_mem);
	saved->truncation = truncation_read(table);
	saved->source_log = source_log_read(table);
	if (table->stored.column_count == table->engine.column_count)
		return saved;
	saved->hidden = CreateTemplateTupleDesc(HIDDEN_COLUMNS);
	for (int i = 0; i < HIDDEN_COLUMNS; i++)
		TupleDescInitEntry(saved->hidden, (AttrNumber) (i + 1), NULL, INT8OID, -1, 0);
	return saved;
}

SavedRows *
saved_rows_read(const Table *table, TupleDesc attributes, ProjectionInfo *projection,
				ProjectionInfo *tombstone_projection, MemoryContext memory)
{
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Saving saving = {create_saved_rows(table), table, projection, projection->pi_exprContext};

	MemoryContextSwitchTo(caller);
	saving.context->ecxt_scantuple = MakeSingleTupleTableSlot(attributes, &TTSOpsVirtual);
	/* Damage to a file of the cache must not become stored data. */
	olap_cache_forget(table->engine.database, table->engine.relation);
	save_rows(&saving);
	saving.projection = tombstone_projection;
	if (table->key != NULL)
		save_tombstones(&saving);
	ExecDropSingleTupleTableSlot(saving.context->ecxt_scantuple);
	return saving.saved;
}

static void
read_hidden(SavedRows *saved, TupleTableSlot *slot, Writer *writer, int64 *values)
{
	tuplestore_gettupleslot(saved->tuples, true, false, slot);
	slot_getallattrs(slot);
	for (HiddenColumn column = 0; column < HIDDEN_COLUMNS; column++)
	{
		values[column] = DatumGetInt64(slot->tts_values[column]);
		writer_set_hidden(writer, column, slot->tts_isnull[column] ? NULL : &values[column], 0);
	}
}

static bool
has_whole_key(const Table *table, const TupleTableSlot *row)
{
	for (int i = 0; table->key != NULL && i < table->key->column_count; i++)
	{
		if (row->tts_isnull[table->columns[table->key->columns[i]].attnum - 1])
			return false;
	}
	return table->key != NULL;
}

static void
require_all_rows(const Table *table, int64 expected)
{
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	long long lost = expected - segment_list_read(table, snapshot)->row_count;

	UnregisterSnapshot(snapshot);
	if (lost != 0)
		ereport(ERROR, (errcode(ERRCODE_UNIQUE_VIOLATION),
						errmsg_plural("the conversion would discard %lld row of olap table \"%s\"",
									  "the conversion would discard %lld rows of olap table \"%s\"",
									  lost, lost, table->engine.name),
						errdetail("Keys that differ would become equal, or be deleted.")));
}

void
saved_rows_write(SavedRows *saved, Relation relation, TupleTableSlot *row, int count,
				 AddedValues *computed)
{
	const Table *table = table_describe(relation);
	Writer *writer = writer_create(relation, GetCurrentCommandId(true));
	TupleTableSlot *read =
		MakeSingleTupleTableSlot(RelationGetDescr(relation), &TTSOpsMinimalTuple);
	TupleTableSlot *hidden = MakeSingleTupleTableSlot(saved->hidden, &TTSOpsMinimalTuple);
	int64 hidden_values[HIDDEN_COLUMNS];

	row->tts_tableOid = table->relid;
	for (int64 i = 0; tuplestore_gettupleslot(saved->tuples, true, false, read); i++)
	{
		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(read);
		memcpy(row->tts_values, read->tts_values, count * sizeof(Datum));
		memcpy(row->tts_isnull, read->tts_isnull, count * sizeof(bool));
		if (saved->hidden != NULL)
			read_hidden(saved, hidden, writer, hidden_values);
		if (i < saved->row_count)
		{
			added_values_fill(computed, row);
			writer_append(writer, row);
		}
		else if (has_whole_key(table, row))
			writer_vacate_key(writer, row->tts_values, row->tts_isnull);
	}
	writer_finish(writer);
	truncation_store(table, saved->truncation);
	source_log_store(table, saved->source_log);
	CommandCounterIncrement();
	require_all_rows(table, saved->row_count);
	ExecDropSingleTupleTableSlot(hidden);
	ExecDropSingleTupleTableSlot(read);
	tuplestore_end(saved->tuples);
}
