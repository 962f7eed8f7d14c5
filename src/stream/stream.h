/* One table's consumer, kept in step with the table's options and stored offsets. */
#pragma once

#include "stream/config.h"
#include "stream/offsets.h"

/* Outlives transactions. Starts as all zero. */
typedef struct Stream
{
	OlapConsumer *consumer; /* NULL while closed */
	char *signature;        /* of what the consumer was opened with */
	OlapConsumerStatus status;
	bool halted; /* paused or stopped, so that it only follows where the logs end */
} Stream;

/* These two need no transaction. Polling fills in `status`. */
extern void stream_poll(Stream *stream);
extern OlapOffer stream_offer(Stream *stream);

typedef struct StreamStep
{
	bool paced;   /* see OlapConsumerOptions */
	bool flush;   /* of a ready offer, whose first `count` messages it inserts */
	size_t count; /* or fewer, if the deadline passes */
	TimestampTz deadline;
	size_t consumed; /* the result */
} StreamStep;

/*
 * Opens, reopens or closes the consumer as the table now asks, and inserts what was offered. Runs
 * as the table's owner, under a RowExclusiveLock. Unless the transaction commits, close the stream.
 * False if another transaction is changing the stream's state, or a schema is on its way.
 */
extern bool stream_step(Stream *stream, Relation relation, const Table *table, StreamStep *step);

/* Drops what was fetched but not committed. The next step starts from the stored offsets. */
extern void stream_close(Stream *stream);

/* Forgets the offsets if they are those of another topic. */
extern void stream_adopt_topic(const Table *table, const StreamConfig *config, StreamState *state);
