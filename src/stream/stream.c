#include "postgres.h"

#include "utils/memutils.h"

#include "bridge/error.h"
#include "stream/batch.h"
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

OlapOffer
stream_offer(Stream *stream)
{
	OlapOffer offer;
	OlapError error;

	if (!olap_consumer_offer(stream->consumer, &offer, &error))
		raise_engine_error(&error);
	return offer;
}

static bool
may_fetch(const StreamState *state)
{
	return !state->paused && state->stop_reason == NULL;
}

static void
open_consumer(Stream *stream, const StreamConfig *config, const StreamState *state, bool paced)
{
	OlapConsumerOptions options = config->consumer;
	OlapError error;

	stream_state_positions(state, &options);
	options.paced = paced;
	options.fetch = may_fetch(state);
	stream->halted = !options.fetch;
	stream->consumer = olap_consumer_open(&options, &error);
	if (stream->consumer == NULL)
		raise_engine_error(&error);
}

/* DDL refuses a changed topic without start_from, but the option can be dropped and added. */
void
stream_adopt_topic(const Table *table, const StreamConfig *config, StreamState *state)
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

static bool
flush(Stream *stream, Batch *batch, StreamStep *step)
{
	StreamState *state = batch->state;
	OlapAdvances advances;
	OlapError error;

	batch->messages = stream_offer(stream).messages;
	if (!batch_insert(batch, &step->consumed))
		return false;
	if (!olap_consumer_take(stream->consumer, step->consumed, &advances, &error))
		raise_engine_error(&error);
	batch_advance(state, advances);
	if (stream->status.fault != NULL && may_fetch(state))
		stream_state_set_stop(state, pstrdup(stream->status.fault), NULL);
	if (may_fetch(state) == stream->halted)
		stream_close(stream);
	return true;
}

bool
stream_step(Stream *stream, Relation relation, const Table *table, StreamStep *step)
{
	StreamState *state = stream_state_lock(table, false);

	if (state == NULL)
		return false;

	StreamConfig *config = stream_config_read(table);

	stream_adopt_topic(table, config, state);

	char *signature = psprintf("%d %d " INT64_FORMAT "\n%s", may_fetch(state), step->paced,
							   state->seeks, config->signature);

	if (stream->consumer == NULL || strcmp(signature, stream->signature) != 0)
	{
		step->flush = false;
		stream_close(stream);
		stream->signature = MemoryContextStrdup(TopMemoryContext, signature);
		open_consumer(stream, config, state, step->paced);
	}
	else if (step->flush &&
			 !flush(stream,
					&(Batch){relation, table, config, state, NULL, step->count, step->deadline},
					step))
		return false;
	stream_state_write(table, state);
	return true;
}
