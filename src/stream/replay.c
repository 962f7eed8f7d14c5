#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/snapmgr.h"

#include "modify/deleter.h"
#include "store/merge.h"
#include "store/origins.h"
#include "stream/rejected.h"
#include "stream/replay.h"

typedef struct Repeated
{
	Origin origin;
	size_t position; /* among the messages */
} Repeated;

struct Replay
{
	const Table *table;
	StreamState *state;
	Snapshot snapshot; /* has the old rows, and not the new */
	HTAB *repeated;
	List *ranges; /* of OriginRange, one for each log */
	int64 rejects;
	size_t done;
};

static void
widen_range(Replay *replay, Origin origin)
{
	ListCell *cell;

	foreach(cell, replay->ranges)
	{
		OriginRange *range = lfirst(cell);

		if (range->log == origin.log)
		{
			range->last = origin.offset;
			return;
		}
	}

	OriginRange *range = palloc(sizeof(OriginRange));

	*range = (OriginRange){origin.log, origin.offset, origin.offset};
	replay->ranges = lcons(range, replay->ranges);
}

static Replay *
create_replay(const Table *table, StreamState *state, size_t count)
{
	Replay *replay = palloc0(sizeof(Replay));
	HASHCTL layout = {
		.keysize = sizeof(Origin), .entrysize = sizeof(Repeated), .hcxt = CurrentMemoryContext};

	replay->table = table;
	replay->state = state;
	replay->repeated =
		hash_create("olap replay", (long) count, &layout, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	replay->done = count;
	table_take_turn(table, true);
	replay->snapshot = RegisterSnapshot(GetLatestSnapshot());
	return replay;
}

static bool
is_replaced(const Replay *replay, Origin origin)
{
	const Repeated *found = hash_search(replay->repeated, &origin, HASH_FIND, NULL);

	return found != NULL && found->position < replay->done;
}

Replay *
replay_begin(const Table *table, StreamState *state, const OlapMessage *messages, size_t count)
{
	Replay *replay = NULL;
	const Rejected *rejected;

	for (size_t i = 0; i < count; i++)
	{
		const PartitionState *partition = stream_state_find(state, messages[i].partition);

		if (partition == NULL || messages[i].offset > partition->witness.offset)
			continue;
		if (replay == NULL)
			replay = create_replay(table, state, count);

		Origin origin = {partition->log, messages[i].offset};

		((Repeated *) hash_search(replay->repeated, &origin, HASH_ENTER, NULL))->position = i;
		widen_range(replay, origin);
	}
	if (replay == NULL)
		return NULL;

	RejectedScan *scan = rejected_scan_begin(table, state, replay->snapshot);

	while ((rejected = rejected_scan_next(scan)) != NULL)
		replay->rejects += is_replaced(replay, rejected->origin);
	rejected_scan_end(scan);
	return replay;
}

int64
replay_rejects(const Replay *replay)
{
	return replay != NULL ? replay->rejects : 0;
}

static void
remove_rejected(const Replay *replay)
{
	RejectedScan *scan = rejected_scan_begin(replay->table, replay->state, replay->snapshot);
	const Rejected *rejected;

	while ((rejected = rejected_scan_next(scan)) != NULL)
	{
		if (is_replaced(replay, rejected->origin))
			rejected_remove(scan, rejected);
	}
	rejected_scan_end(scan);
}

static void
remove_rows(const Replay *replay, Relation relation)
{
	Deleter *deleter = deleter_open(relation, replay->snapshot, GetCurrentCommandId(true));
	OriginScan *scan =
		origin_scan_begin(replay->table, replay->snapshot, deleter_list(deleter), replay->ranges);
	Origin origin;
	RowPlace place;

	while (origin_scan_next(scan, &origin, &place))
	{
		if (is_replaced(replay, origin))
			deleter_delete_row(deleter, place);
	}
	origin_scan_end(scan);
	deleter_close(deleter);
}

void
replay_finish(Replay *replay, Relation relation, size_t done)
{
	if (replay == NULL)
		return;
	replay->done = done;
	CommandCounterIncrement();
	if (replay->rejects > 0)
		remove_rejected(replay);
	/* With a key, the new rows have replaced the old by themselves. */
	if (replay->table->key == NULL)
		remove_rows(replay, relation);
	UnregisterSnapshot(replay->snapshot);
}
