#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "bridge/shared_memory.h"
#include "store/list_ids.h"
#include "store/list_scan.h"
#include "store/table_state.h"

/* No clock was so far ahead, and the owner of one table must not use up the ids of all. */
#define MAX_LEAD (INT64CONST(36500) * USECS_PER_DAY)

static int reserved_ids;

/* Ids from before a restart or a restore came from another clock, which may have been ahead. */
static void
pass_stored_ids(const Table *table)
{
	if (table->state->clock_is_ahead)
		return;

	Relation store = store_open(table, STORE_SEGMENTS, AccessShareLock);
	ListScan scan = list_scan_begin(store, SnapshotAny, ALL_IDS, BackwardScanDirection);
	int64 greatest = list_scan_next(&scan) ? scan.id : 0;

	list_scan_end(&scan);
	table_close(store, NoLock);
	if (greatest > GetCurrentTimestamp() + MAX_LEAD)
		raise_damaged_list(table);
	shared_clock_advance(greatest);
	table->state->clock_is_ahead = true;
}

int64
list_id_reserve(const Table *table)
{
	pass_stored_ids(table);
	shared_clock_hold(table->relid);
	reserved_ids++;
	return shared_clock_tick();
}

void
list_row_insert(const Table *table, Datum *values, bool *nulls, CommandId command)
{
	Relation store = store_open(table, STORE_SEGMENTS, RowExclusiveLock);

	store_insert(store, values, nulls, command);
	table_close(store, NoLock);
	if (--reserved_ids == 0)
		shared_clock_release();
}

int64
list_ids_settled(const Table *table)
{
	pass_stored_ids(table);
	return shared_clock_settled(table->relid);
}

/* An error leaves ids reserved. */
static void
on_transaction(XactEvent event, void *argument)
{
	if (reserved_ids > 0 &&
		(event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT || event == XACT_EVENT_PREPARE))
	{
		reserved_ids = 0;
		shared_clock_release();
	}
}

void
list_ids_init(void)
{
	RegisterXactCallback(on_transaction, NULL);
}
