#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/date.h"
#include "utils/memutils.h"
#include "utils/snapshot.h"

#include "modify/loader.h"
#include "store/batch_ranges.h"
#include "stream/decoding.h"
#include "stream/ingest.h"
#include "stream/rejected.h"

/* Messages are decoded and inserted in slices whose rows stay in the processor's cache. */
#define SLICE_MESSAGES 512
#define SLICE_BYTES (256 * 1024)

/* An error may quote a whole value, which is kept anyway. */
#define MAX_REASON_BYTES 1000

typedef struct Ingestion
{
	const Table *table;
	const StreamConfig *config;
	StreamState *state;
	Loader *loader;
	Decoding *decoding;
	BatchRanges batch_ranges;
	MemoryContext slice_memory;

	const OlapMessage *messages; /* of the slice */
	size_t count;                /* cut short at a message that stops the stream */
	size_t loaded_from;          /* where the rows begin that go through the loader */
	OlapDecodedMessage decoded[SLICE_MESSAGES];
	int missing[SLICE_MESSAGES];
	const char *reasons[SLICE_MESSAGES]; /* of those that are rejected */
} Ingestion;

static bool
is_row(const OlapDecodedMessage *message)
{
	return message->outcome == OLAP_DECODED || message->outcome == OLAP_DECODED_UNFINISHED;
}

static void
refuse(Ingestion *ingestion, size_t number, const char *reason)
{
	int size = pg_mbcliplen(reason, (int) strlen(reason), MAX_REASON_BYTES);
	char *kept = MemoryContextAllocZero(ingestion->slice_memory, size + 1);

	ingestion->decoded[number].outcome = OLAP_REJECTED;
	ingestion->reasons[number] = memcpy(kept, reason, size);
	if (ingestion->config->stop_on_error)
		ingestion->count = Min(ingestion->count, number);
}

static bool
read_row(void *state, size_t number, Datum *values, bool *nulls, bool *given)
{
	Ingestion *ingestion = state;

	number += ingestion->loaded_from;
	if (number >= ingestion->count || !is_row(&ingestion->decoded[number]))
		return false;
	decoding_to_datums(ingestion->decoding, ingestion->decoded[number].row, values, nulls, given);
	return true;
}

static void
reject_row(void *state, size_t number, const ErrorData *error)
{
	Ingestion *ingestion = state;
	const char *column = decoding_failed_column(ingestion->decoding);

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
	ingestion->reasons[number] = "its time is in a range that olap.replace_range has replaced";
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
		bool row = i < ingestion->count && is_row(&ingestion->decoded[i]);

		if (row && decoding_settle(ingestion->decoding, &ingestion->decoded[i]))
		{
			if (admit_values(ingestion, i))
				continue;
			row = false;
		}
		if (i > run_start)
			writer_append_values(loader_writer(ingestion->loader),
								 ingestion->decoded[run_start].row, i - run_start);
		if (row || i == ingestion->count)
			return i;
		run_start = i + 1;
	}
}

static void
insert_rows(Ingestion *ingestion)
{
	RowSource source = {
		.read = read_row, .reject = reject_row, .admit = admit_row, .state = ingestion};

	ingestion->loaded_from =
		loader_is_plain(ingestion->loader) ? append_settled_rows(ingestion) : 0;
	if (ingestion->loaded_from < ingestion->count)
		loader_insert(ingestion->loader, &source, ingestion->count - ingestion->loaded_from);
}

static void
account_for_messages(Ingestion *ingestion)
{
	for (size_t i = 0; i < ingestion->count; i++)
	{
		const OlapMessage *message = &ingestion->messages[i];
		PartitionState *partition = stream_state_partition(ingestion->state, message->partition);
		TimestampTz time;

		if (kafka_time_to(message->timestamp, &time))
			partition->last_time = time;
		if (ingestion->decoded[i].outcome == OLAP_REJECTED)
			rejected_add(ingestion->table, ingestion->state, message, ingestion->reasons[i]);
		else if (ingestion->decoded[i].outcome == OLAP_SKIPPED)
			partition->skipped++;
		else
			partition->missing_fields += ingestion->missing[i];
	}
}

static void
ingest_slice(Ingestion *ingestion, const OlapMessage *messages, size_t count)
{
	MemoryContextReset(ingestion->slice_memory);

	MemoryContext outer = MemoryContextSwitchTo(ingestion->slice_memory);

	ingestion->messages = messages;
	ingestion->count = count;
	decoding_run(ingestion->decoding, messages, count, ingestion->decoded);
	for (size_t i = 0; i < ingestion->count; i++)
	{
		ingestion->missing[i] = decoding_count_missing(ingestion->decoding, &ingestion->decoded[i]);
		if (ingestion->decoded[i].outcome == OLAP_REJECTED)
			refuse(ingestion, i, text_from_engine(ingestion->decoded[i].reason));
	}
	insert_rows(ingestion);
	account_for_messages(ingestion);
	MemoryContextSwitchTo(outer);
}

static size_t
slice_length(const OlapMessage *messages, size_t available)
{
	size_t count = 0;

	for (size_t bytes = 0; count < Min(available, SLICE_MESSAGES) && bytes < SLICE_BYTES; count++)
		bytes += messages[count].key.size + messages[count].value.size;
	return count;
}

/* Winds each partition back to its first message that was not inserted. */
static void
stop_before(StreamState *state, const OlapMessageBatch *batch, size_t bad, const char *reason)
{
	for (size_t i = batch->message_count; i-- > bad;)
		stream_state_partition(state, batch->messages[i].partition)->next_offset =
			batch->messages[i].offset;
	stream_state_set_stop(
		state,
		psprintf("the message at offset " INT64_FORMAT " of partition %d is bad. Change the table "
				 "to take it, or set on_error to 'reject'; then call olap.resume_stream.",
				 batch->messages[bad].offset, batch->messages[bad].partition),
		pstrdup(reason));
}

static void
ingest_messages(Relation relation, Ingestion *ingestion, const OlapMessageBatch *batch)
{
	ingestion->loader = loader_begin(relation);
	ingestion->batch_ranges = batch_ranges_read(ingestion->table);
	ingestion->decoding = decoding_create(relation, ingestion->table);
	ingestion->slice_memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap stream slice", ALLOCSET_DEFAULT_SIZES);
	for (size_t done = 0; done < batch->message_count; done += ingestion->count)
	{
		size_t count = slice_length(batch->messages + done, batch->message_count - done);

		CHECK_FOR_INTERRUPTS();
		ingest_slice(ingestion, batch->messages + done, count);
		if (ingestion->count < count)
		{
			stop_before(ingestion->state, batch, done + ingestion->count,
						ingestion->reasons[ingestion->count]);
			break;
		}
	}
	loader_finish(ingestion->loader);
}

static bool
compare_and_advance(StreamState *state, const OlapMessageBatch *batch)
{
	for (int i = 0; i < batch->advance_count; i++)
	{
		const OlapAdvance *advance = &batch->advances[i];

		if (stream_state_partition(state, advance->partition)->next_offset != advance->from)
			return false;
	}
	for (int i = 0; i < batch->advance_count; i++)
	{
		PartitionState *partition = stream_state_partition(state, batch->advances[i].partition);

		partition->next_offset = batch->advances[i].next;
		partition->end_offset = batch->advances[i].end;
		partition->changed = true;
	}
	return true;
}

bool
ingest_batch(Relation relation, const Table *table, const StreamConfig *config, StreamState *state,
			 const OlapMessageBatch *batch)
{
	if (!compare_and_advance(state, batch))
		return false;
	if (batch->message_count > 0)
	{
		Ingestion *ingestion = palloc0(sizeof(Ingestion));

		ingestion->table = table;
		ingestion->config = config;
		ingestion->state = state;
		ingest_messages(relation, ingestion, batch);
	}
	return true;
}
