#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/date.h"
#include "utils/memutils.h"
#include "utils/snapshot.h"

#include "modify/loader.h"
#include "store/batch_ranges.h"
#include "stream/changes.h"
#include "stream/decoding.h"
#include "stream/ingest.h"

/* An error may quote a whole value, which is kept anyway. */
#define MAX_REASON_BYTES 1000

struct Ingestion
{
	const Table *table;
	Loader *loader;
	Decoding *decoding;
	Changes *changes; /* NULL unless the messages are change events */
	BatchRanges batch_ranges;
	MemoryContext slice_memory;

	Slice *slice;
	size_t loaded_from; /* where the rows begin that go through the loader */
	OlapDecodedMessage decoded[SLICE_MESSAGES];
	int64 offsets[SLICE_MESSAGES];
};

static bool
is_row(const OlapDecodedMessage *message)
{
	return message->outcome == OLAP_DECODED || message->outcome == OLAP_DECODED_UNFINISHED ||
		   message->outcome == OLAP_REMOVES_KEY;
}

static void
refuse(Ingestion *ingestion, size_t number, const char *reason)
{
	int size = pg_mbcliplen(reason, (int) strlen(reason), MAX_REASON_BYTES);
	char *kept = MemoryContextAllocZero(ingestion->slice_memory, size + 1);

	ingestion->decoded[number].outcome = OLAP_REJECTED;
	ingestion->slice->reasons[number] = memcpy(kept, reason, size);
	if (ingestion->slice->ends_at_bad_message)
		ingestion->slice->count = Min(ingestion->slice->count, number);
}

/* For the rows from this message on, one after the other; or with a step of 0, for its own. */
static void
set_origins(Ingestion *ingestion, size_t number, int step)
{
	Writer *writer = loader_writer(ingestion->loader);

	writer_set_hidden(writer, HIDDEN_ORIGIN_LOG, &ingestion->slice->logs[number], step);
	writer_set_hidden(writer, HIDDEN_ORIGIN_OFFSET, &ingestion->offsets[number], step);
	if (ingestion->slice->is_retry)
		writer_set_hidden(writer, HIDDEN_ARRIVAL, &ingestion->slice->arrivals[number], step);
}

/* For a message that may be rejected, between the rows before it and those behind it. */
static void
reserve_arrival(Ingestion *ingestion, size_t number)
{
	if (!ingestion->slice->is_retry && ingestion->table->key != NULL)
		ingestion->slice->arrivals[number] =
			writer_reserve_arrival(loader_writer(ingestion->loader));
}

static bool
read_row(void *state, size_t number, Datum *values, bool *nulls, bool *given)
{
	Ingestion *ingestion = state;

	number += ingestion->loaded_from;
	reserve_arrival(ingestion, number);
	if (number >= ingestion->slice->count || !is_row(&ingestion->decoded[number]))
		return false;
	set_origins(ingestion, number, 0);
	if (ingestion->changes != NULL)
		return changes_read(ingestion->changes, &ingestion->decoded[number], values, nulls, given);
	decoding_to_datums(ingestion->decoding, ingestion->decoded[number].row, values, nulls, given);
	return true;
}

static void
reject_row(void *state, size_t number, const ErrorData *error)
{
	Ingestion *ingestion = state;
	const char *column = decoding_failed_column(ingestion->decoding);

	if (ingestion->changes != NULL &&
		changes_failure_is_moot(ingestion->changes,
								&ingestion->decoded[ingestion->loaded_from + number]))
		return;
	refuse(ingestion, ingestion->loaded_from + number,
		   column == NULL ? error->message : psprintf("column \"%s\": %s", column, error->message));
}

/* Such a message is not bad, so it never stops the stream. */
static bool
admit_time(Ingestion *ingestion, size_t number, int64 time)
{
	if (!batch_ranges_contain(&ingestion->batch_ranges, time))
		return true;
	ingestion->decoded[number].outcome = OLAP_REJECTED;
	ingestion->slice->reasons[number] =
		"its time is in a range that olap.replace_range has replaced";
	return false;
}

static bool
admit_values(Ingestion *ingestion, size_t number)
{
	if (ingestion->batch_ranges.count == 0)
		return true;

	const OlapValue *time = &ingestion->decoded[number].row[ingestion->table->engine.time_column];

	return time->kind == OLAP_VALUE_NULL || admit_time(ingestion, number, time->integer);
}

static bool
admit_row(void *state, size_t number, TupleTableSlot *row)
{
	Ingestion *ingestion = state;
	const Table *table = ingestion->table;
	int position = table->engine.time_column;
	bool isnull = true;
	Datum time = position >= 0 ? slot_getattr(row, table->columns[position].attnum, &isnull) : 0;

	return isnull ||
		   admit_time(ingestion, ingestion->loaded_from + number,
					  table->engine.columns[position].type == OLAP_DATE ? DatumGetDateADT(time)
																		: DatumGetInt64(time));
}

/* Hands the leading rows that need no checks straight to the writer. Returns where they end. */
static size_t
append_settled_rows(Ingestion *ingestion)
{
	size_t run_start = 0;

	for (size_t i = 0;; i++)
	{
		bool row = i < ingestion->slice->count && is_row(&ingestion->decoded[i]);

		if (row && decoding_settle(ingestion->decoding, &ingestion->decoded[i]) &&
			writer_takes_values(loader_writer(ingestion->loader), ingestion->decoded[i].row))
		{
			if (admit_values(ingestion, i))
				continue;
			row = false;
		}
		if (i > run_start)
		{
			set_origins(ingestion, run_start, 1);
			writer_append_values(loader_writer(ingestion->loader),
								 ingestion->decoded[run_start].row, i - run_start);
		}
		if (row || i == ingestion->slice->count)
			return i;
		reserve_arrival(ingestion, i);
		run_start = i + 1;
	}
}

static void
apply_truncate(Ingestion *ingestion, size_t number)
{
	reserve_arrival(ingestion, number);

	const char *reason = changes_truncate(ingestion->changes, &ingestion->decoded[number]);

	if (reason != NULL)
		refuse(ingestion, number, reason);
}

/* What needs the writer's own subtransaction divides the slice. */
static void
apply_changes(Ingestion *ingestion, const RowSource *source)
{
	for (size_t start = 0; start < ingestion->slice->count;)
	{
		size_t count = changes_begin_run(ingestion->changes, &ingestion->decoded[start],
										 ingestion->slice->count - start);

		ingestion->loaded_from = start;
		if (count > 0)
			loader_insert(ingestion->loader, source, count);
		else
			apply_truncate(ingestion, start);
		start += Max(count, 1);
	}
}

static void
insert_rows(Ingestion *ingestion)
{
	RowSource source = {
		.read = read_row, .reject = reject_row, .admit = admit_row, .state = ingestion};

	if (ingestion->changes != NULL)
	{
		apply_changes(ingestion, &source);
		return;
	}
	ingestion->loaded_from =
		loader_is_plain(ingestion->loader) ? append_settled_rows(ingestion) : 0;
	if (ingestion->loaded_from < ingestion->slice->count)
		loader_insert(ingestion->loader, &source, ingestion->slice->count - ingestion->loaded_from);
}

Ingestion *
ingestion_begin(Relation relation, const Table *table, const StreamConfig *config,
				const OlapMessage *messages, size_t count)
{
	Ingestion *ingestion = palloc0(sizeof(Ingestion));

	ingestion->table = table;
	ingestion->decoding = decoding_create(relation, table, config);
	if (!decoding_look_ahead(ingestion->decoding, messages, count))
		return NULL;
	ingestion->loader = loader_begin(relation);
	ingestion->batch_ranges = batch_ranges_read(table);
	ingestion->changes =
		changes_begin(relation, table, loader_writer(ingestion->loader), ingestion->decoding);
	ingestion->slice_memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap stream slice", ALLOCSET_DEFAULT_SIZES);
	return ingestion;
}

void
ingestion_run(Ingestion *ingestion, Slice *slice)
{
	CHECK_FOR_INTERRUPTS();
	MemoryContextReset(ingestion->slice_memory);

	MemoryContext outer = MemoryContextSwitchTo(ingestion->slice_memory);

	ingestion->slice = slice;
	if (slice->is_retry)
		writer_replay(loader_writer(ingestion->loader));
	decoding_run(ingestion->decoding, slice->messages, slice->count, ingestion->decoded);
	for (size_t i = 0; i < slice->count; i++)
	{
		ingestion->offsets[i] = slice->messages[i].offset;
		slice->reasons[i] = NULL;
		slice->skipped[i] = ingestion->decoded[i].outcome == OLAP_SKIPPED;
		slice->missing[i] = decoding_count_missing(ingestion->decoding, &ingestion->decoded[i]);
		if (ingestion->decoded[i].outcome == OLAP_REJECTED)
			refuse(ingestion, i, text_from_engine(ingestion->decoded[i].reason));
	}
	insert_rows(ingestion);
	MemoryContextSwitchTo(outer);
}

void
ingestion_finish(Ingestion *ingestion)
{
	if (ingestion->changes != NULL)
		changes_finish(ingestion->changes);
	loader_finish(ingestion->loader);
	MemoryContextDelete(ingestion->slice_memory);
}
