/* What a writer does beyond appending, if its table has a key. */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "modify/source_marks.h"
#include "modify/tombstones.h"
#include "modify/writer_state.h"
#include "store/merge.h"

void
keyed_writer_init(Writer *writer, Relation relation)
{
	const Table *table = writer->table;

	writer->upserter =
		(Upserter){relation, key_terms_create(relation, table), writer->buffer, writer->command};
	table_take_turn(table, true);
	/* The rows of the statements that this one runs within came first. */
	open_writers_flush(table->relid, writer->command);
	writer->arrival = GetCurrentTimestamp();
	writer_set_hidden(writer, HIDDEN_ARRIVAL, &writer->arrival, 0);
	writer->truncation =
		table->hidden[HIDDEN_LOG_POSITION] >= 0 ? truncation_read(table) : PG_INT64_MIN;
}

static void
refuse_null(const Writer *writer, int position)
{
	const Table *table = writer->table;

	ereport(ERROR,
			(errcode(ERRCODE_NOT_NULL_VIOLATION),
			 errmsg("null value in column \"%s\" of relation \"%s\" violates not-null constraint",
					table->engine.columns[position].name, table->engine.name),
			 position == table->key->version_column
				 ? errdetail("It is the table's version_column.")
				 : errdetail("It is part of the table's primary_key."),
			 errtablecol(writer->upserter.relation, table->columns[position].attnum)));
}

static void
set_hash(Writer *writer, OlapValue *row, int64 key_flags)
{
	MemoryContext caller = MemoryContextSwitchTo(writer->scratch);
	int64 hash = key_terms_hash(writer->upserter.key, row);

	MemoryContextSwitchTo(caller);
	row[writer->table->hidden[HIDDEN_KEY_HASH]] =
		(OlapValue){.kind = OLAP_VALUE_INTEGER, .integer = hash | key_flags};
}

bool
keyed_writer_complete(Writer *writer, OlapValue *row, int64 key_flags)
{
	int flag = writer->table->key->delete_column;
	int log = writer->table->hidden[HIDDEN_LOG_POSITION];
	int null = key_terms_find_null(writer->upserter.key, row, (key_flags & OLAP_DELETES_KEY) == 0);

	if (unlikely(null >= 0))
		refuse_null(writer, null);
	if (flag >= 0 && row[flag].kind != OLAP_VALUE_NULL && row[flag].integer)
		key_flags |= OLAP_DELETES_KEY;
	set_hash(writer, row, key_flags);
	return log < 0 || row[log].kind == OLAP_VALUE_NULL || row[log].integer >= writer->truncation;
}

bool
writer_takes_values(const Writer *writer, const OlapValue *row)
{
	return writer->upserter.key == NULL || key_terms_find_null(writer->upserter.key, row, true) < 0;
}

bool
writer_is_deletion(const Writer *writer, TupleTableSlot *slot)
{
	const Table *table = writer->table;
	bool isnull;

	return table->key != NULL && table->key->delete_column >= 0 &&
		   DatumGetBool(
			   slot_getattr(slot, table->columns[table->key->delete_column].attnum, &isnull)) &&
		   !isnull;
}

/* The next row, with the key and the version alone. */
static OlapValue *
encode_terms(Writer *writer, const Datum *values, const bool *nulls)
{
	const Table *table = writer->table;
	const OlapKey *key = &writer->upserter.key->engine;
	OlapValue *row = writer_next_row(writer);

	memset(row, 0, table->stored.column_count * sizeof(OlapValue));
	for (int i = 0; i < key->key_count + (table->key->version_column >= 0); i++)
	{
		int position = key->columns[i].position;
		int place = table->columns[position].attnum - 1;

		writer_encode(writer, position, values[place], nulls[place], row);
	}
	return row;
}

void
writer_delete_key(Writer *writer, const Datum *values, const bool *nulls)
{
	encode_terms(writer, values, nulls);
	writer_take_row(writer, OLAP_DELETES_KEY);
}

void
writer_vacate_key(Writer *writer, const Datum *values, const bool *nulls)
{
	encode_terms(writer, values, nulls);
	writer_take_row(writer, OLAP_DELETES_KEY | OLAP_VACATES_KEY);
}

void
writer_claim_keys(Writer *writer)
{
	writer->slot_flags = OLAP_CLAIMS_KEY;
}

bool
writer_find_row(Writer *writer, const Datum *values, const bool *nulls, Datum *found,
				bool *found_nulls)
{
	writer_buffer_batch(writer);

	OlapValue *row = encode_terms(writer, values, nulls);
	bool is_found = key_terms_find_null(writer->upserter.key, row, false) < 0;

	if (is_found)
	{
		set_hash(writer, row, 0);
		is_found = upsert_find(&writer->upserter, row, found, found_nulls);
	}
	MemoryContextReset(writer->scratch);
	return is_found;
}

void
writer_truncate(Writer *writer)
{
	const Table *table = writer->table;
	const int64 *position = writer->hidden[HIDDEN_LOG_POSITION].values;
	bool is_logged = table->hidden[HIDDEN_LOG_POSITION] >= 0 && position != NULL;
	int64 limit = is_logged ? *position : PG_INT64_MAX;

	if (limit < writer->truncation)
		return;
	writer_flush(writer);
	upsert_delete_up_to(&writer->upserter, limit);
	tombstones_drop_up_to(table, limit);
	if (!is_logged)
		return;
	truncation_store(table, limit);
	writer->truncation = limit;
}

bool
writer_truncated_after(const Writer *writer, int64 position)
{
	return position < writer->truncation;
}

static bool
have_same_key(const KeyTerms *key, const OlapValue *left, const OlapValue *right)
{
	for (int i = 0; i < key->engine.key_count; i++)
	{
		int position = key->engine.columns[i].position;

		if (key_terms_compare(key, i, (OlapValue[]){left[position], right[position]}) != 0)
			return false;
	}
	return true;
}

/* The log position of the stored deletion of the row's key, or PG_INT64_MIN. */
static int64
find_deletion(Writer *writer, const OlapValue *row)
{
	if (key_terms_find_null(writer->upserter.key, row, false) >= 0)
		return PG_INT64_MIN;

	uint32 hash = key_terms_hash(writer->upserter.key, row);
	TombstoneScan *scan = tombstones_open(writer->table);
	Tombstone found;
	int64 position = PG_INT64_MIN;

	tombstones_seek(scan, hash);
	while (tombstones_next(scan, &found) && found.hash == hash)
	{
		const OlapValue *log = &found.row[writer->table->hidden[HIDDEN_LOG_POSITION]];

		if (log->kind != OLAP_VALUE_NULL && have_same_key(writer->upserter.key, row, found.row))
			position = Max(position, log->integer);
	}
	tombstones_close(scan);
	return position;
}

bool
writer_deleted_after(Writer *writer, const Datum *values, const bool *nulls, int64 position)
{
	writer_flush(writer);

	bool is_deleted = find_deletion(writer, encode_terms(writer, values, nulls)) > position;

	MemoryContextReset(writer->scratch);
	return is_deleted;
}

void
writer_store_changes(Writer *writer)
{
	writer_flush(writer);
}

bool
writer_changed_after(Writer *writer, const Datum *values, const bool *nulls, int64 position)
{
	writer_buffer_batch(writer);

	OlapValue *row = encode_terms(writer, values, nulls);
	bool is_changed = find_deletion(writer, row) > position;

	if (!is_changed && key_terms_find_null(writer->upserter.key, row, false) < 0)
	{
		set_hash(writer, row, false);
		is_changed = upsert_find_position(&writer->upserter, row) > position;
	}
	MemoryContextReset(writer->scratch);
	return is_changed;
}

int64
writer_reserve_arrival(Writer *writer)
{
	int64 reserved = writer->arrival + 1;

	writer->arrival = Max(reserved + 1, GetCurrentTimestamp());
	return reserved;
}

void
writer_replay(Writer *writer)
{
	if (writer->upserter.key != NULL)
		writer->upserter.key->engine.deciding_ranks = writer->upserter.key->engine.rank_count;
}
