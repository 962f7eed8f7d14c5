#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "bridge/wait.h"
#include "store/as_owner.h"
#include "store/lifecycle.h"
#include "stream/config.h"
#include "stream/targets.h"
#include "workers/worker.h"

/* These override what the database's owner may have set for it. */
static const char *const worker_settings[][2] = {
	{"search_path", "pg_catalog, pg_temp"},
	{"default_transaction_isolation", "read committed"},
	{"default_transaction_read_only", "off"},
	{"statement_timeout", "0"},
#if PG_VERSION_NUM >= 170000
	{"transaction_timeout", "0"},
#endif
	/* Below deadlock_timeout, so that a worker gives way before a user's statement would fail. */
	{"lock_timeout", "500ms"},
	{"zero_damaged_pages", "off"},
	{"jit", "off"},
	{"exit_on_error", "off"},
	/* A message's arrays reach their input function as literals, with NULL for null. */
	{"array_nulls", "on"},
};

static int my_entry = -1;

/* What errors are reported for. */
static const char *current_activity;
static NameData current_table_name;

BackgroundWorker
worker_definition(const char *name, const char *function)
{
	BackgroundWorker worker = {
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_RecoveryFinished,
		.bgw_restart_time = BGW_NEVER_RESTART,
	};

	strlcpy(worker.bgw_name, name, sizeof(worker.bgw_name));
	strlcpy(worker.bgw_type, name, sizeof(worker.bgw_type));
	strlcpy(worker.bgw_library_name, "olap_fdw", sizeof(worker.bgw_library_name));
	strlcpy(worker.bgw_function_name, function, sizeof(worker.bgw_function_name));
	return worker;
}

void
worker_handle_signals(void)
{
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
}

static void
leave_board(int code, Datum argument)
{
	LWLockReleaseAll();

	WorkerEntry *entry = &board_lock()->workers[my_entry];

	if (entry->latch == MyLatch)
		entry->latch = NULL;
	/* What an interrupted worker has left undone must not wait for the next round. */
	if (code != 0 && OidIsValid(MyDatabaseId))
		board_ask_maintenance(GetCurrentTimestamp());
	board_unlock();
}

/* DROP DATABASE WITH (FORCE) fails at a process that its user may not signal. */
static void
let_database_owner_signal(void)
{
	MemoryContext caller = CurrentMemoryContext;

	StartTransactionCommand();
	MyProc->roleId =
		GetSysCacheOid1(DATABASEOID, Anum_pg_database_datdba, ObjectIdGetDatum(MyDatabaseId));
	CommitTransactionCommand();
	MemoryContextSwitchTo(caller);
}

void
worker_start(Datum argument)
{
	worker_handle_signals();
	my_entry = DatumGetInt32(argument);

	WorkerEntry *entry = &board_lock()->workers[my_entry];
	Oid database = entry->database;
	bool is_mine =
		OidIsValid(database) && entry->latch == NULL && MyBgworkerEntry->bgw_notify_pid != 0;

	if (is_mine)
		entry->latch = MyLatch;
	board_unlock();
	if (!is_mine)
		proc_exit(0); /* The launcher that asked for this worker has gone. */
	before_shmem_exit(leave_board, 0);

	BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, 0);
	for (size_t i = 0; i < lengthof(worker_settings); i++)
		SetConfigOption(worker_settings[i][0], worker_settings[i][1], PGC_SUSET, PGC_S_OVERRIDE);
	let_database_owner_signal();
}

bool
is_pool_worker(void)
{
	return my_entry >= 0;
}

static void
handle_signals(void)
{
	CHECK_FOR_INTERRUPTS();
	if (ConfigReloadPending)
	{
		ConfigReloadPending = false;
		ProcessConfigFile(PGC_SIGHUP);
	}
}

bool
worker_should_leave(void)
{
	handle_signals();

	const WorkerEntry *entry = &board_lock()->workers[my_entry];
	bool leave = entry->should_leave || entry->latch != MyLatch;

	board_unlock();
	return leave;
}

void
worker_sleep_until(TimestampTz time)
{
	pgstat_report_stat(false);
	wait_for(WAIT_FOR_WORK, TimestampDifferenceMilliseconds(GetCurrentTimestamp(), time));
	handle_signals();
}

static void
describe_activity(void *relid)
{
	if (NameStr(current_table_name)[0] != '\0')
		errcontext("%s olap table \"%s\"", current_activity, NameStr(current_table_name));
	else
		errcontext("%s the olap table with OID %u", current_activity, *(Oid *) relid);
}

char *
worker_try(void (*work)(void *), void *state, const char *activity, Oid relid)
{
	MemoryContext caller = CurrentMemoryContext;
	ErrorContextCallback context = {error_context_stack, describe_activity, &relid};
	char *volatile message = NULL;

	current_activity = activity;
	NameStr(current_table_name)[0] = '\0';
	PG_TRY();
	{
		error_context_stack = &context;
		work(state);
	}
	PG_CATCH();
	{
		HOLD_INTERRUPTS();
		MemoryContextSwitchTo(caller);
		message = CopyErrorData()->message;
		EmitErrorReport();
		AbortOutOfAnyTransaction();
		FlushErrorState();
		pgstat_report_activity(STATE_IDLE, NULL);
		RESUME_INTERRUPTS();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	return message;
}

static TableVisit
visit_locked_table(Oid relid, void (*work)(void *, Relation, const Table *), void *state)
{
	if (!table_is_olap(relid))
		return TABLE_NOT_READY;

	Relation relation = table_open(relid, NoLock);

	current_table_name = relation->rd_rel->relname;
	pgstat_report_activity(STATE_RUNNING,
						   psprintf("%s %s", current_activity, NameStr(current_table_name)));
	PushActiveSnapshot(GetTransactionSnapshot());

	const Table *table = table_describe(relation);
	bool ready = !RELATION_IS_OTHER_TEMP(relation) && stores_are_active(table);

	if (ready)
		work_as_owner(relation, table, work, state);
	PopActiveSnapshot();
	table_close(relation, NoLock);
	return ready ? TABLE_VISITED : TABLE_NOT_READY;
}

TableVisit
worker_visit_table(Oid relid, LOCKMODE mode, void (*work)(void *, Relation, const Table *),
				   void *state)
{
	MemoryContext caller = CurrentMemoryContext;
	TableVisit visit = TABLE_BUSY;

	SetCurrentStatementStartTimestamp();
	StartTransactionCommand();
	if (ConditionalLockRelationOid(relid, mode))
		visit = visit_locked_table(relid, work, state);
	CommitTransactionCommand();
	pgstat_report_activity(STATE_IDLE, NULL);
	MemoryContextSwitchTo(caller);
	return visit;
}

List *
worker_list_tables(List **streams)
{
	MemoryContext caller = CurrentMemoryContext;
	ListCell *cell;

	StartTransactionCommand();
	PushActiveSnapshot(GetTransactionSnapshot());
	MemoryContextSwitchTo(caller);

	List *tables = table_list_all();

	list_sort(tables, list_oid_cmp);
	*streams = NIL;
	foreach(cell, tables)
	{
		if (table_has_topic(lfirst_oid(cell)))
			*streams = lappend_oid(*streams, lfirst_oid(cell));
	}
	PopActiveSnapshot();
	CommitTransactionCommand();
	MemoryContextSwitchTo(caller);
	return tables;
}

int64
backoff(int failures, int64 first, int64 longest)
{
	return Min(first << Min(failures - 1, 20), longest);
}
