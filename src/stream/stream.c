#include "postgres.h"

#include "utils/memutils.h"

#include "bridge/error.h"
#include "stream/ingest.h"
#include "stream/stream.h"

void
stream_close(Stream *stream)
{
	olap_consumer_close(stream->consumer);
	if (stream->signature != NULL)
		pfree(stream->signature);
	*stream = (Stream){0};
}

void
stream_poll(Stream *stream)
{
	OlapError error;

	if (stream->consumer != NULL && !olap_consumer_poll(stream->consumer, &stream->status, &error))
		raise_engine_error(&error);
}

static bool
may_fetch(const StreamState *state)
{
	return !state->paused && state->stop_reason == NULL;
}

static void
open_consumer(Stream *stream, const StreamConfig *config, const StreamState *state)
{
	OlapConsumerOptions options = config->consumer;
	OlapPosition *positions = palloc(sizeof(OlapPosition) * state->partition_limit);
	OlapError error;

	for (int i = 0; i < state->partition_limit; i++)
	{
		if (state->partitions[i] != NULL)
			positions[options.position_count++] =
				(OlapPosition){i, state->partitions[i]->next_offset};
	}
	options.positions = positions;
	options.fetch = may_fetch(state);
	stream->halted = !options.fetch;
	stream->consumer = olap_consumer_open(&options, &error);
	if (stream->consumer == NULL)
		raise_engine_error(&error);
}

/* DDL refuses a changed topic without start_from, but the option can be dropped and added. */
static void
adopt_topic(const Table *table, const StreamConfig *config, StreamState *state)
{
	if (state->topic != NULL && strcmp(state->topic, config->consumer.topic) == 0)
		return;
	if (state->partition_limit > 0 && !config->has_start)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the stored offsets are those of topic \"%s\"; set the option \"start_from\" "
				   "to read topic \"%s\"",
				   state->topic != NULL ? state->topic : "", config->consumer.topic));
	stream_state_set_topic(table, state, config->consumer.topic);
}

static void
stop_for_fault(const OlapConsumerStatus *status, StreamState *state)
{
	for (int i = 0; i < status->lost_count; i++)
	{
		PartitionState *partition = stream_state_partition(state, status->lost_partitions[i]);

		partition->lost = true;
		partition->changed = true;
	}
	stream_state_set_stop(state,
						  psprintf("%s. To go on with the earliest messages that are left, call "
								   "olap.resume_stream with from_earliest => true.",
								   status->fault),
						  NULL);
}

static StreamStep
insert_polled(Stream *stream, Relation relation, const Table *table, const StreamConfig *config,
			  StreamState *state)
{
	OlapMessageBatch batch;
	OlapError error;

	if (!olap_consumer_take(stream->consumer, &batch, &error))
		raise_engine_error(&error);

	bool in_step = ingest_batch(relation, table, config, state, &batch);

	if (in_step && stream->status.fault != NULL && may_fetch(state))
		stop_for_fault(&stream->status, state);
	stream->status.has_batch = false;
	if (!in_step || may_fetch(state) == stream->halted)
		stream_close(stream);
	return in_step && batch.message_count > 0 ? STEP_CONSUMED : STEP_CHECKED;
}

StreamStep
stream_step(Stream *stream, Relation relation, const Table *table, bool flush)
{
	StreamState *state = stream_state_lock(table, false);

	if (state == NULL)
		return STEP_POSTPONED;

	StreamConfig *config = stream_config_read(table);
	StreamStep step = STEP_CHECKED;

	adopt_topic(table, config, state);

	char *signature = psprintf("%d\n%s", may_fetch(state), config->signature);

	if (stream->consumer == NULL || strcmp(signature, stream->signature) != 0)
	{
		stream_close(stream);
		stream->signature = MemoryContextStrdup(TopMemoryContext, signature);
		open_consumer(stream, config, state);
	}
	else if (flush)
		step = insert_polled(stream, relation, table, config, state);
	stream_state_write(table, state);
	return step;
}
