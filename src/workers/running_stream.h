/* When one stream is polled and flushed, how much it may take, and what it tells the board. */
#pragma once

#include "stream/stream.h"

/* Starts as all zero, but for `relid`. */
typedef struct RunningStream
{
	Oid relid;
	TimestampTz next_poll;
	bool must_check; /* the table may have changed since the last step */
	int64 wanted_mark;
	TimestampTz hurry_until;

	/* The rest is private. */
	Stream stream;
	StreamStep step; /* of the last transaction */
	bool stepped;    /* and whether it got the locks */
	bool not_ready;
	uint64 steps;

	int64 flush_interval;
	bool crowded;
	TimestampTz last_flush;    /* of messages */
	TimestampTz offer_awaited; /* since when, or 0 */

	int64 max_rate;         /* messages a second, or 0 */
	TimestampTz paid_until; /* the messages so far, at that rate */
	bool has_neighbours;
	bool slow; /* so it must not share prefetch memory */

	int failures;
	char *failure; /* the last, until a batch has committed or the stream has caught up */
} RunningStream;

/* Does what is due, and sets `next_poll`. Raises no error. */
extern void running_stream_serve(RunningStream *self, bool has_neighbours);
extern void running_stream_end(RunningStream *self);
