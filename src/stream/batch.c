#include "postgres.h"

#include "utils/timestamp.h"

#include "stream/batch.h"
#include "stream/ingest.h"
#include "stream/rejected.h"
#include "stream/replay.h"

/* Slices double from this, so that a slow table does not overrun its deadline by far. */
#define FIRST_SLICE_MESSAGES 8

/* How many more bad messages may be set aside. */
static int64
room_for_rejects(const Batch *batch, const Replay *replay)
{
	if (batch->config->stop_on_error)
		return 0;
	return Max(batch->config->max_rejected - batch->state->rejected + replay_rejects(replay), 0);
}

static void
fill_slice(const Batch *batch, Slice *slice, size_t done, int64 room)
{
	size_t most = Min(batch->count - done, Min(done + FIRST_SLICE_MESSAGES, SLICE_MESSAGES));

	if (room > 0)
		most = Min(most, (uint64) room);
	slice->ends_at_bad_message = room == 0;
	slice->messages = batch->messages + done;
	slice->count = 0;
	for (size_t bytes = 0; slice->count < most && bytes < SLICE_BYTES; slice->count++)
	{
		const OlapMessage *message = &slice->messages[slice->count];

		slice->logs[slice->count] = stream_state_log(batch->state, message->partition);
		bytes += message->key.size + message->value.size;
	}
}

static void
account_for_slice(const Batch *batch, const Slice *slice)
{
	for (size_t i = 0; i < slice->count; i++)
	{
		const OlapMessage *message = &slice->messages[i];
		PartitionState *partition = batch->state->partitions[message->partition];
		TimestampTz time;

		if (kafka_time_to(message->timestamp, &time))
			partition->last_time = time;
		if (slice->reasons[i] != NULL)
			rejected_add(batch->table, batch->state, slice, i);
		else if (slice->skipped[i])
			partition->skipped++;
		else
			partition->missing_fields += slice->missing[i];
	}
}

static void
stop_at(const Batch *batch, const OlapMessage *bad, const char *reason)
{
	const char *remedy =
		batch->config->stop_on_error
			? ". Change the table to take it, set on_error to 'reject' or seek past it"
			: psprintf(", and max_rejected (" INT64_FORMAT ") is reached. Call olap.retry_rejected "
					   "after a fix or olap.prune_rejected, or raise that option",
					   batch->config->max_rejected);

	stream_state_set_stop(batch->state,
						  psprintf("the message at offset " INT64_FORMAT " of partition %d is "
								   "bad%s; then call olap.resume_stream.",
								   bad->offset, bad->partition, remedy),
						  pstrdup(reason));
}

bool
batch_insert(const Batch *batch, size_t *consumed)
{
	*consumed = 0;
	if (batch->count == 0)
		return true;

	Ingestion *ingestion = ingestion_begin(batch->relation, batch->table, batch->config,
										   batch->messages, batch->count);

	if (ingestion == NULL)
		return false;

	Replay *replay = replay_begin(batch->table, batch->state, batch->messages, batch->count);
	Slice *slice = palloc0(sizeof(Slice));
	size_t done = 0;

	do
	{
		fill_slice(batch, slice, done, room_for_rejects(batch, replay));

		size_t filled = slice->count;

		ingestion_run(ingestion, slice);
		account_for_slice(batch, slice);
		done += slice->count;
		if (slice->count < filled)
			stop_at(batch, &batch->messages[done], slice->reasons[slice->count]);
	} while (done < batch->count && batch->state->stop_reason == NULL &&
			 GetCurrentTimestamp() < batch->deadline);
	ingestion_finish(ingestion);
	replay_finish(replay, batch->relation, done);
	*consumed = done;
	return true;
}

void
batch_advance(StreamState *state, OlapAdvances advances)
{
	for (const OlapAdvance *advance = advances.items; advance < advances.items + advances.count;
		 advance++)
	{
		PartitionState *partition = stream_state_partition(state, advance->to.partition);

		if (partition->next_offset != advance->from)
			ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
					errmsg("another process has moved the stream's offsets"));
		/* What is unread has only just come, however old the last message is. */
		if (advance->to.next == partition->end_offset && advance->to.next == advance->from)
			partition->last_time = GetCurrentTimestamp();
		partition->next_offset = advance->to.next;
		partition->end_offset = advance->end;
		partition->witness = advance->to.witness;
		partition->changed = true;
	}
}
