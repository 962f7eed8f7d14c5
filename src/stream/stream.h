/* One table's consumer, kept in step with the table's options and stored offsets. */
#pragma once

#include "store/table.h"

/* Outlives transactions. Starts as all zero. */
typedef struct Stream
{
	OlapConsumer *consumer; /* NULL while closed */
	char *signature;        /* of what the consumer was opened with */
	OlapConsumerStatus status;
	bool halted; /* paused or stopped, so that it only follows where the logs end */
} Stream;

/* Needs no transaction. Fills in `status`. */
extern void stream_poll(Stream *stream);

typedef enum StreamStep
{
	STEP_POSTPONED, /* another transaction is changing the stream's state */
	STEP_CHECKED,
	STEP_CONSUMED, /* some messages */
} StreamStep;

/*
 * Opens, reopens or closes the consumer as the table now asks, and with `flush` inserts what was
 * polled. Runs as the table's owner, under a RowExclusiveLock. Unless the transaction commits,
 * close the stream.
 */
extern StreamStep stream_step(Stream *stream, Relation relation, const Table *table, bool flush);

/* Drops what was fetched but not committed. The next step starts from the stored offsets. */
extern void stream_close(Stream *stream);
