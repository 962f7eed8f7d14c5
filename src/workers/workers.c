/* Registers the launcher, and tells the workers of the tables that a transaction has changed. */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "bridge/settings.h"
#include "store/table.h"
#include "stream/config.h"
#include "workers/worker.h"
#include "workers/workers.h"

/* With the launcher and that of logical replication, the default max_worker_processes. */
#define DEFAULT_POOL_SIZE 6
#define LAUNCHER_RESTART_SECONDS 1

int olap_max_workers = DEFAULT_POOL_SIZE;

static List *changed_tables; /* OIDs, in TopTransactionContext */
static bool changed_a_stream;

static bool
is_template_database(void)
{
	HeapTuple row = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId));
	bool is_template = ((Form_pg_database) GETSTRUCT(row))->datistemplate;

	ReleaseSysCache(row);
	return is_template;
}

bool
streams_are_disabled(void)
{
	return !olap_enable_streams || olap_max_workers < 2 || is_template_database();
}

static void
note_change(Oid relid)
{
	if (list_member_oid(changed_tables, relid))
		return;

	MemoryContext outer = MemoryContextSwitchTo(TopTransactionContext);

	changed_tables = lappend_oid(changed_tables, relid);
	MemoryContextSwitchTo(outer);
}

static void
find_changed_streams(void)
{
	ListCell *cell;

	foreach(cell, changed_tables)
		changed_a_stream = changed_a_stream || table_has_topic(lfirst_oid(cell));
}

static void
announce_changes(void)
{
	TimestampTz now = GetCurrentTimestamp();
	ListCell *cell;

	board_lock();
	foreach(cell, changed_tables)
		board_announce_change(lfirst_oid(cell), now);
	if (changed_a_stream)
		board_announce_streams();
	board_unlock();
}

/* A prepared transaction is not announced: the workers' own rounds find what it changed. */
static void
on_transaction_event(XactEvent event, void *argument)
{
	if (changed_tables == NIL || event == XACT_EVENT_PRE_PREPARE ||
		event == XACT_EVENT_PARALLEL_PRE_COMMIT)
		return;
	if (event == XACT_EVENT_PRE_COMMIT)
	{
		if (!is_pool_worker())
			find_changed_streams();
		return;
	}
	if (event == XACT_EVENT_COMMIT)
		announce_changes();
	changed_tables = NIL;
	changed_a_stream = false;
}

void
workers_init(void)
{
	BackgroundWorker launcher = worker_definition("olap launcher", "olap_launcher_main");

	DefineCustomIntVariable(
		"olap.max_workers", "Most workers that read streams and merge segments, in all databases.",
		"One is kept for merging. 0 turns all background work off.", &olap_max_workers,
		DEFAULT_POOL_SIZE, 0, MAX_POOL_SIZE, PGC_SIGHUP, 0, NULL, NULL, NULL);
	board_init();
	table_changed_hook = note_change;
	RegisterXactCallback(on_transaction_event, NULL);

	launcher.bgw_restart_time = LAUNCHER_RESTART_SECONDS;
	RegisterBackgroundWorker(&launcher);
}
