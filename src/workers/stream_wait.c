/* olap.wait_for_stream(). */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/fmgrprotos.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "bridge/shared_memory.h"
#include "bridge/wait.h"
#include "stream/config.h"
#include "stream/control.h"
#include "stream/targets.h"
#include "workers/blocking.h"
#include "workers/worker.h"
#include "workers/workers.h"

#define LOOK_INTERVAL_MS 5
/* Also the time that a halted stream has to show that it is not behind. */
#define HOPE_CHECK_INTERVAL SECONDS(1)

PG_FUNCTION_INFO_V1(olap_wait_for_stream);

static void
refuse_waiting_for_self(List *streams)
{
	ListCell *cell;

	foreach(cell, streams)
	{
		Relation relation = table_open(lfirst_oid(cell), AccessShareLock);

		if (CheckRelationLockedByMe(relation, ShareLock, true) || transaction_controls_streams())
			ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
					errmsg("cannot wait for the stream of table \"%s\" in the transaction that "
						   "created, altered or steered it",
						   get_rel_name(lfirst_oid(cell))),
					errhint("Commit first."));
		table_close(relation, AccessShareLock);
	}
}

/* Drops the streams that have reached the mark, and asks for it on the others. */
static List *
still_behind(List *streams, int64 mark)
{
	bool asked = false;
	ListCell *cell;

	board_lock();
	foreach(cell, streams)
	{
		StreamNotes *notes = &board_table(lfirst_oid(cell))->stream;

		if (notes->reached_mark >= mark)
			streams = foreach_delete_current(streams, cell);
		else if (notes->wanted_mark < mark)
		{
			notes->wanted_mark = mark;
			asked = true;
		}
	}
	if (asked)
		board_announce_streams();
	board_unlock();
	return streams;
}

/* Why the stream cannot catch up until someone acts, or NULL. */
static const char *
find_obstacle(Oid relid, int64 mark)
{
	AcceptInvalidationMessages();
	if (!table_has_topic(relid))
		return "The table or its topic was dropped.";
	if (streams_are_disabled())
		return "olap.enable_streams is off, olap.max_workers is below 2, or this database is a "
			   "template.";
	/* The deadlock detector cannot see this: neither the worker nor we wait for a lock. */
	if (transaction_holds_up_writers(relid))
		return "It is held up by a statement that waits for this transaction.";
	board_lock();

	bool halted = board_table(relid)->stream.halted_mark >= mark;

	board_unlock();
	return halted ? "It is paused, stopped or inactive: see olap.streams." : NULL;
}

static bool
is_hopeless(List *streams, int64 mark)
{
	ListCell *cell;

	foreach(cell, streams)
	{
		const char *obstacle = find_obstacle(lfirst_oid(cell), mark);

		if (obstacle == NULL)
			continue;
		ereport(WARNING,
				errmsg("the stream of table \"%s\" is not being read",
					   DatumGetCString(DirectFunctionCall1(regclassout, lfirst_oid(cell)))),
				errdetail("%s", obstacle));
		return true;
	}
	return false;
}

static bool
wait_for_streams(List *streams, TimestampTz deadline)
{
	int64 mark = shared_clock_tick();
	TimestampTz next_check = GetCurrentTimestamp() + HOPE_CHECK_INTERVAL;

	while ((streams = still_behind(streams, mark)) != NIL)
	{
		TimestampTz now = GetCurrentTimestamp();

		if (now >= deadline)
			return false;
		if (deadline == DT_NOEND && now >= next_check)
		{
			if (is_hopeless(streams, mark))
				return false;
			next_check = now + HOPE_CHECK_INTERVAL;
		}
		wait_for(WAIT_FOR_STREAM, LOOK_INTERVAL_MS);
		CHECK_FOR_INTERRUPTS();
	}
	return true;
}

Datum
olap_wait_for_stream(PG_FUNCTION_ARGS)
{
	TimestampTz deadline = DT_NOEND;

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	PreventCommandDuringRecovery("olap.wait_for_stream()");
	if (!PG_ARGISNULL(1))
		deadline = DatumGetTimestampTz(
			DirectFunctionCall2(timestamptz_pl_interval, TimestampTzGetDatum(GetCurrentTimestamp()),
								PG_GETARG_DATUM(1)));

	/* No lock is kept: DDL that queued behind one would keep the worker out, and us waiting. */
	List *streams = target_streams(PG_GETARG_OID(0), TARGET_READER, NoLock);

	refuse_waiting_for_self(streams);
	PG_RETURN_BOOL(wait_for_streams(streams, deadline));
}
