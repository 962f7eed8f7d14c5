/* A stream worker: reads all the streams of one database, a transaction for each batch. */
#include "postgres.h"

#include <unistd.h>

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "store/options.h"
#include "store/segment_list.h"
#include "stream/decoding.h"
#include "stream/stream.h"
#include "workers/worker.h"

#define POLL_INTERVAL MILLISECONDS(100)
#define SHORTEST_POLL_INTERVAL MILLISECONDS(5)
/* Changes to tables are announced; this finds those to servers and privileges, and drops. */
#define RELIST_INTERVAL SECONDS(5)
/* How long a waiter makes polling frequent. It may have gone since. */
#define HURRY SECONDS(1)
#define FIRST_RETRY MILLISECONDS(200)
#define LONGEST_RETRY SECONDS(10)

/* Past this many open segments, merging has fallen behind, and batches become rarer and larger. */
#define CROWDED_SEGMENTS 1000
#define CROWDED_FLUSH_INTERVAL SECONDS(5)
#define STEPS_PER_CROWD_CHECK 64

typedef struct RunningStream
{
	Oid relid;
	Stream stream;
	bool must_check; /* the table may have changed since the last step */
	int64 wanted_mark;
	TimestampTz hurry_until;
	int64 flush_interval;
	bool crowded;
	uint64 steps;
	StreamStep step; /* of the last transaction */
	bool not_ready;
	TimestampTz next_poll;
	TimestampTz last_flush; /* of messages */
	int failures;
	char *failure; /* the last, until a batch has committed or the stream has caught up */
} RunningStream;

PGDLLEXPORT void olap_streams_main(Datum argument);

static List *running; /* of RunningStream, in TopMemoryContext */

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

/* The batch of a halted stream holds only its lag. */
static bool
should_flush(const RunningStream *self, TimestampTz now)
{
	const OlapConsumerStatus *status = &self->stream.status;
	bool due = self->last_flush == 0 ||
			   now - self->last_flush >= self->flush_interval - poll_interval(self) / 2;

	return status->fault != NULL ||
		   (status->has_batch &&
			(due || status->is_full || is_awaited(self) || self->stream.halted));
}

static void
step_in_transaction(void *state, Relation relation, const Table *table)
{
	RunningStream *self = state;

	if (option_find(table->options, "topic") == NULL)
		return;
	if (self->crowded || ++self->steps % STEPS_PER_CROWD_CHECK == 0)
		self->crowded = is_crowded(table);
	self->flush_interval = Max(table->flush_interval, self->crowded ? CROWDED_FLUSH_INTERVAL : 0);
	self->step =
		stream_step(&self->stream, relation, table, should_flush(self, GetCurrentTimestamp()));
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
step(RunningStream *self, TimestampTz now)
{
	self->step = STEP_POSTPONED;
	self->not_ready = worker_visit_table(self->relid, RowExclusiveLock, step_in_transaction,
										 self) == TABLE_NOT_READY;
	self->must_check = self->step == STEP_POSTPONED || self->stream.consumer == NULL;
	if (self->step == STEP_CONSUMED)
	{
		self->last_flush = now;
		set_failure(self, NULL);
	}
	/* What it has fetched must not hold up the other streams. */
	if (self->step == STEP_POSTPONED && (self->not_ready || self->stream.status.is_full))
		stream_close(&self->stream);
}

static void
advance(void *state)
{
	RunningStream *self = state;
	const OlapConsumerStatus *status = &self->stream.status;
	TimestampTz now = GetCurrentTimestamp();
	int64 pause = poll_interval(self);

	stream_poll(&self->stream);

	bool full = status->is_full;

	if (self->must_check || should_flush(self, now))
		step(self, now);
	if (!self->must_check)
	{
		/* After a failure, reaching any mark shows that it is over. */
		olap_consumer_mark(self->stream.consumer, Max(self->wanted_mark, 1));
		stream_poll(&self->stream);
		if (status->reached_mark > 0)
			set_failure(self, NULL);
	}

	/* On whole multiples, so that all idle streams share one wake-up. */
	self->next_poll = (now / pause + 1) * pause;
	if (self->must_check)
		self->next_poll = now + POLL_INTERVAL;
	else if (full || status->is_full)
		self->next_poll = now;
	else if (is_awaited(self) && now < self->hurry_until)
		self->next_poll = now + SHORTEST_POLL_INTERVAL;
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

static void
serve(RunningStream *self)
{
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

static void
remove_stream(RunningStream *self)
{
	stream_close(&self->stream);
	set_failure(self, NULL);
	publish(self);
	pfree(self);
}

static RunningStream *
find_or_add_stream(Oid relid)
{
	ListCell *cell;

	foreach(cell, running)
	{
		if (((RunningStream *) lfirst(cell))->relid == relid)
			return lfirst(cell);
	}

	MemoryContext outer = MemoryContextSwitchTo(TopMemoryContext);
	RunningStream *self = palloc0(sizeof(RunningStream));

	self->relid = relid;
	running = lappend(running, self);
	MemoryContextSwitchTo(outer);
	return self;
}

/* Makes `running` match the tables, and has each stream look at its table again. */
static void
relist(bool end_backoffs)
{
	List *relids;
	ListCell *cell;

	worker_list_tables(&relids);
	foreach(cell, running)
	{
		RunningStream *self = lfirst(cell);

		if (list_member_oid(relids, self->relid))
			continue;
		running = foreach_delete_current(running, cell);
		remove_stream(self);
	}
	foreach(cell, relids)
	{
		RunningStream *self = find_or_add_stream(lfirst_oid(cell));

		self->must_check = true;
		if (end_backoffs)
			self->next_poll = 0;
	}
}

/*
 * Reads the marks, and returns the count of changes. A waiter announces a change with its mark, so
 * that the mark never reaches a consumer that was opened under older options.
 */
static uint64
read_board(void)
{
	ListCell *cell;

	board_lock();
	foreach(cell, running)
	{
		RunningStream *self = lfirst(cell);
		const StreamNotes *notes = &board_table(self->relid)->stream;

		if (notes->wanted_mark > Max(self->wanted_mark, notes->reached_mark))
			self->hurry_until = GetCurrentTimestamp() + HURRY;
		self->wanted_mark = notes->wanted_mark > notes->reached_mark ? notes->wanted_mark : 0;
	}

	uint64 changes = board_database(MyDatabaseId)->stream_changes;

	board_unlock();
	return changes;
}

/* False if a stream may have been created since the listing. */
static bool
retire(uint64 seen_changes)
{
	board_lock();

	DatabaseEntry *entry = board_database(MyDatabaseId);
	bool unchanged = entry->stream_changes == seen_changes;

	if (unchanged)
	{
		entry->has_streams = false;
		entry->last_start[ROLE_STREAMS] = 0;
	}
	board_unlock();
	return unchanged;
}

/* Returns when the next stream is due. */
static TimestampTz
serve_due_streams(TimestampTz latest)
{
	ListCell *cell;

	foreach(cell, running)
	{
		RunningStream *self = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (GetCurrentTimestamp() >= self->next_poll)
			serve(self);
		latest = Min(latest, self->next_poll);
	}
	return latest;
}

/*
 * librdkafka's threads are still running, and stopping them could wait for the network. They must
 * not see exit() tear down the libraries under them.
 */
static void
exit_at_once(int code, Datum argument)
{
	_exit(code);
}

void
olap_streams_main(Datum argument)
{
	MemoryContext round =
		AllocSetContextCreate(TopMemoryContext, "olap stream round", ALLOCSET_DEFAULT_SIZES);
	TimestampTz next_listing = 0;
	uint64 seen_changes = 0;

	on_proc_exit(exit_at_once, 0);
	worker_start(argument);
	while (!worker_should_leave())
	{
		MemoryContextReset(round);
		MemoryContextSwitchTo(round);

		uint64 changes = read_board();

		if (changes != seen_changes || GetCurrentTimestamp() >= next_listing)
		{
			relist(changes != seen_changes);
			seen_changes = changes;
			next_listing = GetCurrentTimestamp() + RELIST_INTERVAL;
			(void)
				read_board(); /* for new streams; every stream is now checked before it is marked */
		}
		if (running == NIL && retire(seen_changes))
			break;
		worker_sleep_until(serve_due_streams(next_listing));
	}
}
