/* A stream worker: reads all the streams of one database, a transaction for each batch. */
#include "postgres.h"

#include <unistd.h>

#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "workers/running_stream.h"
#include "workers/worker.h"

/* Changes to tables are announced; this finds those to servers and privileges, and drops. */
#define RELIST_INTERVAL SECONDS(5)
/* How long a waiter makes polling frequent. It may have gone since. */
#define HURRY SECONDS(1)

PGDLLEXPORT void olap_streams_main(Datum argument);

static List *running; /* of RunningStream, in TopMemoryContext */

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
		running_stream_end(self);
		pfree(self);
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
			running_stream_serve(self, list_length(running) > 1);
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
