#include "postgres.h"

#include <math.h>

#include "mb/pg_wchar.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "store/options.h"
#include "store/segment_list.h"
#include "store/stream_options.h"
#include "stream/decoding.h"
#include "workers/running_stream.h"
#include "workers/worker.h"

#define POLL_INTERVAL MILLISECONDS(100)
#define SHORTEST_POLL_INTERVAL MILLISECONDS(5)
#define OFFER_POLL_INTERVAL MILLISECONDS(1)
#define FIRST_RETRY MILLISECONDS(200)
#define LONGEST_RETRY SECONDS(10)

/* Past this many open segments, merging has fallen behind, and batches become rarer and larger. */
#define CROWDED_SEGMENTS 1000
#define CROWDED_FLUSH_INTERVAL SECONDS(5)
#define STEPS_PER_CROWD_CHECK 64

/* How long a batch may keep the other streams waiting. Its rest is left for the next turn. */
#define TURN MILLISECONDS(250)
/* A stream is slow if a full batch takes it this many turns, or is that long in being offered. */
#define SLOW_TURNS 4
/* How much of max_rows_per_second a stream can save up. */
#define LONGEST_BURST SECONDS(1)

static bool
is_crowded(const Table *table)
{
	const SegmentList *list = segment_list_read(table, GetActiveSnapshot());
	int open = 0;

	for (int i = 0; i < list->count; i++)
		open += !list->infos[i].sealed;
	return open > CROWDED_SEGMENTS;
}

static bool
is_awaited(const RunningStream *self)
{
	return self->wanted_mark > self->stream.status.reached_mark;
}

static int64
poll_interval(const RunningStream *self)
{
	return Min(Max(self->flush_interval, SHORTEST_POLL_INTERVAL), POLL_INTERVAL);
}

static bool
is_due(const RunningStream *self, int64 interval, TimestampTz now)
{
	return self->last_flush == 0 || now - self->last_flush >= interval - poll_interval(self) / 2;
}

/* The batch of a halted stream holds only its lag. */
static bool
should_flush(const RunningStream *self, TimestampTz now)
{
	const OlapConsumerStatus *status = &self->stream.status;

	return status->fault != NULL ||
		   (status->has_batch && (is_due(self, self->flush_interval, now) || status->is_full ||
								  is_awaited(self) || self->stream.halted));
}

/* How many of the offered messages max_rows_per_second allows now. It avoids many tiny batches. */
static size_t
allowance(RunningStream *self, size_t offered, TimestampTz now)
{
	if (self->max_rate == 0)
		return offered;
	self->paid_until = Max(self->paid_until, now - LONGEST_BURST);

	size_t allowed = Max(now - self->paid_until, 0) * self->max_rate / USECS_PER_SEC;

	if (allowed >= offered)
		return offered;
	return is_due(self, poll_interval(self), now) ? allowed : 0;
}

static void
read_pace(RunningStream *self, const Table *table)
{
	const char *rate = option_find(table->options, "max_rows_per_second");

	if (self->max_rate == 0)
		self->paid_until = GetCurrentTimestamp();
	self->max_rate = rate != NULL ? option_parse_max_rows_per_second(rate) : 0;
	if (self->crowded || ++self->steps % STEPS_PER_CROWD_CHECK == 0)
		self->crowded = is_crowded(table);
	self->flush_interval = Max(table->flush_interval, self->crowded ? CROWDED_FLUSH_INTERVAL : 0);
}

static void
step_in_transaction(void *state, Relation relation, const Table *table)
{
	RunningStream *self = state;

	if (option_find(table->options, "topic") == NULL)
		return;
	read_pace(self, table);
	self->step.paced = (self->slow && self->has_neighbours) || self->max_rate > 0;
	self->stepped = stream_step(&self->stream, relation, table, &self->step);
}

static void
set_failure(RunningStream *self, const char *message)
{
	if (self->failure != NULL)
		pfree(self->failure);
	self->failure = message != NULL ? MemoryContextStrdup(TopMemoryContext, message) : NULL;
	self->failures = message != NULL ? self->failures + 1 : 0;
}

static void
note_consumed(RunningStream *self, bool was_full, TimestampTz now)
{
	const StreamStep *step = &self->step;

	self->last_flush = now;
	set_failure(self, NULL);
	if (self->max_rate > 0)
		self->paid_until +=
			(int64) ceil((double) step->consumed * USECS_PER_SEC / (double) self->max_rate);
	if (step->consumed == step->count && !was_full)
		self->slow = false;
	else if (step->consumed * SLOW_TURNS < step->count && was_full)
		self->slow = true;
}

static void
run_step(RunningStream *self, TimestampTz now)
{
	bool was_full = self->stream.status.is_full;

	self->stepped = false;
	self->not_ready = worker_visit_table(self->relid, RowExclusiveLock, step_in_transaction,
										 self) == TABLE_NOT_READY;
	self->must_check = !self->stepped || self->stream.consumer == NULL;
	if (self->step.consumed > 0)
		note_consumed(self, was_full, now);
	/* What it has fetched must not hold up the other streams. */
	if (!self->stepped && (self->not_ready || was_full))
		stream_close(&self->stream);
}

/* Decides whether this turn's step flushes, and how much. */
static void
plan_step(RunningStream *self, TimestampTz now)
{
	TimestampTz awaited = self->offer_awaited != 0 ? self->offer_awaited : now;

	self->step = (StreamStep){.deadline = now + TURN};
	self->offer_awaited = 0;
	if (!should_flush(self, now))
		return;

	OlapOffer offer = stream_offer(&self->stream);

	if (offer.is_ready)
	{
		self->step.count = allowance(self, offer.message_count, now);
		self->step.flush = self->step.count > 0 || offer.message_count == 0;
		return;
	}
	self->offer_awaited = awaited;
	if (!self->slow && self->stream.status.is_full && now - awaited > SLOW_TURNS * TURN)
		self->slow = self->must_check = true;
}

static TimestampTz
next_poll(const RunningStream *self, bool was_full, TimestampTz now)
{
	int64 pause = poll_interval(self);
	bool is_behind = was_full || self->stream.status.is_full;

	if (self->must_check)
		return now + POLL_INTERVAL;
	if (self->offer_awaited != 0)
		return now + Min(OFFER_POLL_INTERVAL + (now - self->offer_awaited) / 8, pause);
	if (self->step.flush && (is_behind || self->step.consumed < self->step.count))
		return now;
	if (is_awaited(self) && now < self->hurry_until)
		return now + SHORTEST_POLL_INTERVAL;
	/* A paced consumer's prefetch memory may not last for a whole interval. */
	if (self->step.paced && self->step.consumed > 0)
		return now + SHORTEST_POLL_INTERVAL;
	/* On whole multiples, so that all idle streams share one wake-up. */
	return (now / pause + 1) * pause;
}

static void
advance(void *state)
{
	RunningStream *self = state;
	const OlapConsumerStatus *status = &self->stream.status;
	TimestampTz now = GetCurrentTimestamp();

	stream_poll(&self->stream);

	bool was_full = status->is_full;

	plan_step(self, now);
	if (self->must_check || self->step.flush)
		run_step(self, now);
	if (!self->must_check)
	{
		/* After a failure, reaching any mark shows that it is over. */
		olap_consumer_mark(self->stream.consumer, Max(self->wanted_mark, 1));
		stream_poll(&self->stream);
		if (status->reached_mark > 0)
			set_failure(self, NULL);
	}
	self->next_poll = next_poll(self, was_full, now);
}

static void
publish(const RunningStream *self)
{
	const OlapConsumerStatus *status = &self->stream.status;
	const char *error = status->trouble != NULL ? text_from_engine(status->trouble) : self->failure;
	int size = error != NULL ? pg_mbcliplen(error, (int) strlen(error), STREAM_ERROR_SIZE - 1) : 0;

	board_lock();

	StreamNotes *notes = &board_table(self->relid)->stream;

	notes->reached_mark = Max(notes->reached_mark, status->reached_mark);
	notes->halted_mark = self->stream.halted || self->not_ready ? self->wanted_mark : 0;
	strlcpy(notes->error, error != NULL ? error : "", size + 1);
	board_unlock();
}

void
running_stream_serve(RunningStream *self, bool has_neighbours)
{
	self->has_neighbours = has_neighbours;

	char *failure = worker_try(advance, self, "streaming into", self->relid);

	if (failure != NULL)
	{
		stream_close(&self->stream);
		set_failure(self, failure);
		self->must_check = true;
		self->next_poll =
			GetCurrentTimestamp() + backoff(self->failures, FIRST_RETRY, LONGEST_RETRY);
	}
	publish(self);
}

void
running_stream_end(RunningStream *self)
{
	stream_close(&self->stream);
	set_failure(self, NULL);
	publish(self);
}
