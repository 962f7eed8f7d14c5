/* The launcher: decides which databases get the pool's workers, and gets them out of the way. */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "bridge/settings.h"
#include "workers/blocking.h"
#include "workers/worker.h"
#include "workers/workers.h"

/* How long DDL can wait for a merge before the launcher notices. */
#define MERGING_TICK MILLISECONDS(50)
#define BUSY_TICK MILLISECONDS(200)
#define LISTING_INTERVAL SECONDS(5)
/* Between two workers of one role in one database. */
#define START_INTERVAL SECONDS(1)
/* How long a stream worker keeps its place when another database waits for one. */
#define STREAM_TURN SECONDS(2)
/* The datconnlimit of a database whose DROP was interrupted. */
#define INVALID_DATABASE (-2)

typedef struct Worker
{
	BackgroundWorkerHandle *handle; /* NULL for a free place */
	Oid database;
	WorkerRole role;
	TimestampTz started;
	bool leaving;
} Worker;

/* What the board asks for. */
typedef struct Demand
{
	Oid next[ROLE_COUNT]; /* the database that has waited longest for a worker, if any */
	TimestampTz waiting_since[ROLE_COUNT];
	int stream_databases;
	bool has_unlisted;
	TimestampTz next_due;
} Demand;

PGDLLEXPORT void olap_launcher_main(Datum argument);

static Worker pool[MAX_POOL_SIZE]; /* beside the board's */

/* Templates are left alone: their copies are the ones to consume. */
static List *
read_databases(void)
{
	MemoryContext caller = CurrentMemoryContext;
	List *databases = NIL;
	HeapTuple tuple;

	StartTransactionCommand();
	(void) GetTransactionSnapshot();
	MemoryContextSwitchTo(caller);

	Relation catalog = table_open(DatabaseRelationId, AccessShareLock);
	TableScanDesc scan = table_beginscan_catalog(catalog, 0, NULL);

	while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		Form_pg_database database = (Form_pg_database) GETSTRUCT(tuple);

		if (database->datallowconn && !database->datistemplate &&
			database->datconnlimit != INVALID_DATABASE)
			databases = lappend_oid(databases, database->oid);
	}
	table_endscan(scan);
	table_close(catalog, AccessShareLock);
	CommitTransactionCommand();
	MemoryContextSwitchTo(caller);
	return databases;
}

static void
list_databases(void)
{
	List *databases = read_databases();
	HASH_SEQ_STATUS scan;
	DatabaseEntry *entry;
	ListCell *cell;

	board_lock();
	board_scan_databases(&scan);
	while ((entry = hash_seq_search(&scan)) != NULL)
		entry->listed = false;
	foreach(cell, databases)
		board_database(lfirst_oid(cell))->listed = true;
	board_scan_databases(&scan);
	while ((entry = hash_seq_search(&scan)) != NULL)
	{
		if (!entry->listed)
			board_forget_database(entry->database);
	}
	board_unlock();
}

/* In one database, or with InvalidOid in all. */
static int
count_workers(WorkerRole role, Oid database)
{
	int count = 0;

	for (int i = 0; i < MAX_POOL_SIZE; i++)
		count += pool[i].handle != NULL && pool[i].role == role &&
				 (!OidIsValid(database) || pool[i].database == database);
	return count;
}

static void
add_demand(Demand *demand, const DatabaseEntry *entry, WorkerRole role, TimestampTz due,
		   TimestampTz now)
{
	due = Max(due, entry->last_start[role] + START_INTERVAL);
	if (due > now)
		demand->next_due = Min(demand->next_due, due);
	else if (!OidIsValid(demand->next[role]) || due < demand->waiting_since[role])
	{
		demand->next[role] = entry->database;
		demand->waiting_since[role] = due;
	}
}

static Demand
read_demand(TimestampTz now)
{
	Demand demand = {.next_due = DT_NOEND};
	HASH_SEQ_STATUS scan;
	const DatabaseEntry *entry;

	board_lock();
	board_scan_databases(&scan);
	while ((entry = hash_seq_search(&scan)) != NULL)
	{
		demand.has_unlisted |= !entry->listed;
		if (!entry->listed || olap_max_workers == 0)
			continue;
		add_demand(&demand, entry, ROLE_MAINTENANCE, entry->maintenance_due, now);
		if (!entry->has_streams || !olap_enable_streams)
			continue;
		demand.stream_databases++;
		if (count_workers(ROLE_STREAMS, entry->database) == 0)
			add_demand(&demand, entry, ROLE_STREAMS, 0, now);
	}
	board_unlock();
	return demand;
}

static void
set_board_entry(int place, Oid database, WorkerRole role)
{
	board_lock()->workers[place] = (WorkerEntry){.database = database, .role = role};
	board_unlock();
}

/* False if max_worker_processes allows no more just now. */
static bool
register_worker(int place, Oid database, WorkerRole role, TimestampTz now)
{
	BackgroundWorker worker = role == ROLE_STREAMS
								  ? worker_definition("olap streams", "olap_streams_main")
								  : worker_definition("olap maintenance", "olap_maintenance_main");
	MemoryContext outer = MemoryContextSwitchTo(TopMemoryContext);

	worker.bgw_main_arg = Int32GetDatum(place);
	worker.bgw_notify_pid = MyProcPid;
	pool[place] = (Worker){.database = database, .role = role, .started = now};
	set_board_entry(place, database, role);

	bool registered = RegisterDynamicBackgroundWorker(&worker, &pool[place].handle);

	if (!registered)
		set_board_entry(place, InvalidOid, role);
	MemoryContextSwitchTo(outer);
	return registered;
}

/* False if there is no room. */
static bool
start_worker(Oid database, WorkerRole role, TimestampTz now)
{
	int place = 0;

	while (place < olap_max_workers && pool[place].handle != NULL)
		place++;
	if (place == olap_max_workers ||
		(!database_is_wanted_alone(database) && !register_worker(place, database, role, now)))
		return false;
	board_lock();
	board_database(database)->last_start[role] = now;
	board_unlock();
	return true;
}

static void
ask_to_leave(int place)
{
	WorkerEntry *entry = &board_lock()->workers[place];

	entry->should_leave = true;
	if (entry->latch != NULL)
		SetLatch(entry->latch);
	board_unlock();
	pool[place].leaving = true;
}

/* With too few places for all databases, they take turns. */
static void
end_longest_stream_turn(TimestampTz now)
{
	int oldest = -1;

	for (int i = 0; i < MAX_POOL_SIZE; i++)
	{
		if (pool[i].handle != NULL && pool[i].role == ROLE_STREAMS &&
			(oldest < 0 || pool[i].started < pool[oldest].started))
			oldest = i;
	}
	if (oldest >= 0 && !pool[oldest].leaving && now >= pool[oldest].started + STREAM_TURN)
		ask_to_leave(oldest);
}

/* Starts one worker if it can. One place is always kept for maintenance, and the rest for streams.
 */
static bool
meet_demand(const Demand *demand, TimestampTz now)
{
	int maintaining = count_workers(ROLE_MAINTENANCE, InvalidOid);
	int maintenance_places =
		Min(olap_max_concurrent_seals, Max(1, olap_max_workers - demand->stream_databases));
	bool starved = false;

	if (OidIsValid(demand->next[ROLE_MAINTENANCE]) && maintaining < maintenance_places)
	{
		if (start_worker(demand->next[ROLE_MAINTENANCE], ROLE_MAINTENANCE, now))
			return true;
		starved = maintaining == 0;
	}
	if (OidIsValid(demand->next[ROLE_STREAMS]))
	{
		if (count_workers(ROLE_STREAMS, InvalidOid) < olap_max_workers - 1 &&
			start_worker(demand->next[ROLE_STREAMS], ROLE_STREAMS, now))
			return true;
		starved = true;
	}
	if (starved)
		end_longest_stream_turn(now);
	return false;
}

static void
watch_worker(int place)
{
	Worker *worker = &pool[place];
	pid_t pid;
	BgwHandleStatus status = GetBackgroundWorkerPid(worker->handle, &pid);

	if (status == BGWH_STOPPED)
	{
		pfree(worker->handle);
		worker->handle = NULL;
		set_board_entry(place, InvalidOid, worker->role);
	}
	else if (database_is_wanted_alone(worker->database) ||
			 (status == BGWH_STARTED && worker->role == ROLE_MAINTENANCE &&
			  process_blocks_another(pid, worker->database)))
		TerminateBackgroundWorker(worker->handle);
	else if (place >= olap_max_workers || (worker->role == ROLE_STREAMS && !olap_enable_streams))
		ask_to_leave(place);
}

/* Returns when to look again. */
static TimestampTz
run_round(TimestampTz now)
{
	static TimestampTz next_listing;

	for (int i = 0; i < MAX_POOL_SIZE; i++)
	{
		if (pool[i].handle != NULL)
			watch_worker(i);
	}

	Demand demand = read_demand(now);

	if (demand.has_unlisted || now >= next_listing)
	{
		list_databases();
		next_listing = now + LISTING_INTERVAL;
		return now;
	}
	if (meet_demand(&demand, now))
		return now;
	if (count_workers(ROLE_MAINTENANCE, InvalidOid) > 0)
		return now + MERGING_TICK;
	if (demand.stream_databases > 0 || OidIsValid(demand.next[ROLE_MAINTENANCE]))
		return now + BUSY_TICK;
	return Min(next_listing, demand.next_due);
}

/* The next launcher would know nothing of these workers. */
static void
dismiss_workers(int code, Datum argument)
{
	LWLockReleaseAll();
	for (int i = 0; i < MAX_POOL_SIZE; i++)
	{
		if (pool[i].handle != NULL)
			TerminateBackgroundWorker(pool[i].handle);
	}
	memset(board_lock(), 0, sizeof(Board));
	board_unlock();
}

void
olap_launcher_main(Datum argument)
{
	MemoryContext round =
		AllocSetContextCreate(TopMemoryContext, "olap launcher round", ALLOCSET_DEFAULT_SIZES);

	if (IsBinaryUpgrade)
		proc_exit(0);
	worker_handle_signals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);
	before_shmem_exit(dismiss_workers, 0);
	board_lock()->launcher = MyLatch;
	board_unlock();
	for (;;)
	{
		MemoryContextReset(round);
		MemoryContextSwitchTo(round);
		worker_sleep_until(run_round(GetCurrentTimestamp()));
	}
}
