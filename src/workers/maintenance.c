/* A maintenance worker: visits the tables of one database that are due, and ends. */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/ipc.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "modify/retention.h"
#include "modify/tombstone_expiry.h"
#include "store/deltas.h"
#include "store/lifecycle.h"
#include "store/manifest.h"
#include "store/merge.h"
#include "workers/merging.h"
#include "workers/upkeep.h"
#include "workers/worker.h"

/* Changes are announced; these only bound the wait for one that was not. */
#define TABLE_NAP SECONDS(60)
#define DATABASE_NAP SECONDS(600)
#define BUSY_RETRY SECONDS(1)
/* After this long the worker makes room for other databases. */
#define TURN SECONDS(10)
/* So that a table is analysed after a run of loads, not during it. */
#define ANALYZE_DELAY SECONDS(10)
#define VACUUM_INTERVAL SECONDS(15)
/* A sweep makes every process map its cache files again. No longer than TABLE_NAP. */
#define SWEEP_INTERVAL SECONDS(60)
/* A transaction that keeps a table's turn for longer must not keep a worker from other tables. */
#define TURN_TIMEOUT "30s"
/*
 * A table that gains a merge's worth of segments within LINGER is looked at each POLL, since every
 * query pays for those that wait. After LONGEST_LINGER the launcher may start the next worker.
 */
#define POLL MILLISECONDS(5)
#define LINGER MILLISECONDS(100)
#define LONGEST_LINGER SECONDS(1)
#define FRUITLESS_MERGE_PAUSE SECONDS(SECS_PER_DAY)

typedef struct Visit
{
	Oid relid;
	MaintenanceNotes notes; /* the worker's copy */
	MemoryContext memory;
	bool merged;
	bool stale;
	List *dirty_stores;
	TransactionId horizon;
} Visit;

PGDLLEXPORT void olap_maintenance_main(Datum argument);

static int
count_sealed(const SegmentList *list)
{
	int count = 0;

	for (int i = 0; i < list->count; i++)
		count += list->infos[i].sealed;
	return count;
}

/* Leaves first in the plan the task to run now. False if there is none. */
static bool
choose_task(MergePlan *plan, MaintenanceNotes *notes, TimestampTz now)
{
	while (plan->task_count > 0 && now < notes->merge_sealed_after &&
		   plan->tasks[plan->task_count - 1].kind == OLAP_MERGE_SEALED)
		plan->task_count--;

	/* Under a steady flow of commits there is always a merge of open segments, so it takes turns.
	 */
	bool is_open = plan->task_count > 0 && plan->tasks[0].kind == OLAP_MERGE_OPEN;
	bool yields = is_open && notes->merged_open && plan->task_count > 1;

	notes->merged_open = is_open && !yields;
	plan->tasks += yields;
	plan->task_count -= yields;
	return plan->task_count > 0;
}

static void
run_first_task(Visit *visit, const MergePlan *plan, TimestampTz now)
{
	/* If this takes long, a second worker looks after the other tables. */
	board_lock();
	board_ask_maintenance(now + BUSY_RETRY);
	board_unlock();

	merges_run(plan, 1);
	visit->merged = true;
	if (plan->tasks[0].kind != OLAP_MERGE_SEALED)
		return;

	/*
	 * Memory can keep segments below their target. They must not be rewritten for ever. The plan's
	 * snapshot leaves out of the count what others have loaded meanwhile.
	 */
	PushCopiedSnapshot(plan->snapshot);
	UpdateActiveSnapshotCommandId();
	if (count_sealed(segment_list_read(plan->table, GetActiveSnapshot())) >=
		count_sealed(plan->list))
		visit->notes.merge_sealed_after = now + FRUITLESS_MERGE_PAUSE;
	PopActiveSnapshot();
}

static bool
remove_expired_segments(Relation relation, const Table *table)
{
	if (retention_count(table, GetActiveSnapshot(), EXPIRE_SEGMENTS) == 0)
		return false;
	table_take_turn(table, true);
	PushCopiedSnapshot(GetTransactionSnapshot());
	retention_apply(relation, EXPIRE_SEGMENTS);
	PopActiveSnapshot();
	return true;
}

static void
merge_and_inspect(void *state, Relation relation, const Table *table)
{
	Visit *visit = state;
	MergePlan *plan = merges_plan(table, OLAP_GOAL_BACKGROUND);
	TimestampTz now = GetCurrentTimestamp();
	bool sweeps = now >= visit->notes.sweep_after;

	stores_link(table->relid);
	if (sweeps)
	{
		sweep_cache(table, plan->list);
		visit->notes.sweep_after = now + SWEEP_INTERVAL;
	}
	set_config_option("lock_timeout", TURN_TIMEOUT, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
					  true, 0, false);
	if (remove_expired_segments(relation, table))
		visit->merged = true;
	else if (choose_task(plan, &visit->notes, now))
		run_first_task(visit, plan, now);
	else if (deltas_are_untidy(plan->list))
	{
		table_take_turn(table, true);
		deltas_tidy(table);
	}
	/* After the merge, which would otherwise be built under the turn. */
	if (sweeps)
		tombstones_expire_some(table);
	manifest_renew(table);
	visit->notes.due = visit->merged ? now : Min(visit->notes.due, plan->next_seal);
	visit->stale = statistics_are_stale(relation, plan->list->row_count);

	visit->horizon = vacuum_horizon(table);

	/* While an old snapshot keeps the dead rows, another vacuum would only read them again. */
	List *dirty_stores =
		visit->horizon != visit->notes.vacuumed_horizon ? stores_to_vacuum(table) : NIL;
	MemoryContext outer = MemoryContextSwitchTo(visit->memory);

	visit->dirty_stores = list_copy(dirty_stores);
	MemoryContextSwitchTo(outer);
}

static void
analyze_if_due(Visit *visit, TimestampTz now)
{
	MaintenanceNotes *notes = &visit->notes;

	if (!visit->stale)
		notes->stale_from = 0;
	else if (notes->stale_from == 0 || now < notes->stale_from + ANALYZE_DELAY)
	{
		notes->stale_from = notes->stale_from == 0 ? now : notes->stale_from;
		notes->due = Min(notes->due, notes->stale_from + ANALYZE_DELAY);
	}
	else
	{
		analyze_relation(visit->relid);
		notes->stale_from = 0;
	}
}

static void
vacuum_if_due(Visit *visit, TimestampTz now)
{
	ListCell *cell;

	if (visit->dirty_stores == NIL)
		return;
	if (now < visit->notes.vacuum_after)
	{
		visit->notes.due = Min(visit->notes.due, visit->notes.vacuum_after);
		return;
	}
	foreach(cell, visit->dirty_stores)
		vacuum_relation(lfirst_oid(cell));
	visit->notes.vacuumed_horizon = visit->horizon;
	visit->notes.vacuum_after = GetCurrentTimestamp() + VACUUM_INTERVAL;
}

static void
maintain_table(void *state)
{
	Visit *visit = state;
	TableVisit outcome = worker_visit_table(visit->relid, MERGE_LOCK, merge_and_inspect, visit);

	if (outcome == TABLE_BUSY)
		visit->notes.due = GetCurrentTimestamp() + BUSY_RETRY;
	if (outcome != TABLE_VISITED)
		return;
	/* The next visit goes by the counts of dead rows. */
	pgstat_report_stat(visit->merged);
	vacuum_if_due(visit, GetCurrentTimestamp());
	analyze_if_due(visit, GetCurrentTimestamp());
}

/* Until the visit has ended the table stays due, in case this worker is ended first. */
static bool
begin_visit(Visit *visit, TimestampTz now)
{
	board_lock();

	MaintenanceNotes *notes = &board_table(visit->relid)->maintenance;
	bool due = now >= notes->due || (notes->changes > 0 && notes->failures == 0);

	if (due)
	{
		notes->changes = 0;
		notes->due = now;
	}
	else
		board_ask_maintenance(notes->due);
	visit->notes = *notes;
	visit->notes.due = now + TABLE_NAP;
	board_unlock();
	return due;
}

static void
end_visit(Visit *visit, bool failed)
{
	visit->notes.failures = failed ? visit->notes.failures + 1 : 0;
	if (failed)
		visit->notes.due =
			GetCurrentTimestamp() + backoff(visit->notes.failures, BUSY_RETRY, TABLE_NAP);
	board_lock();

	MaintenanceNotes *notes = &board_table(visit->relid)->maintenance;

	visit->notes.changes = notes->changes;
	*notes = visit->notes;
	board_ask_maintenance(notes->due);
	board_unlock();
}

/* Runs at most one merge for each table. Returns the tables that had one. */
static List *
visit_tables(List *tables)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap visit", ALLOCSET_DEFAULT_SIZES);
	List *merged = NIL;
	ListCell *cell;

	foreach(cell, tables)
	{
		Visit visit = {.relid = lfirst_oid(cell), .memory = memory};

		if (worker_should_leave())
			proc_exit(1);
		if (!begin_visit(&visit, GetCurrentTimestamp()))
			continue;

		MemoryContext outer = MemoryContextSwitchTo(memory);

		end_visit(&visit, worker_try(maintain_table, &visit, "maintaining", visit.relid) != NULL);
		MemoryContextSwitchTo(outer);
		MemoryContextReset(memory);
		if (visit.merged)
			merged = lappend_oid(merged, visit.relid);
	}
	MemoryContextDelete(memory);
	return merged;
}

static List *
survey_database(void)
{
	List *streams;
	ListCell *cell;

	/* First, so that it cannot undo a request for a change that the list misses. */
	board_lock();
	board_database(MyDatabaseId)->maintenance_due = GetCurrentTimestamp() + DATABASE_NAP;
	board_unlock();

	List *tables = worker_list_tables(&streams);
	Oid *relids = palloc(sizeof(Oid) * list_length(tables));

	foreach(cell, tables)
		relids[foreach_current_index(cell)] = lfirst_oid(cell);
	board_lock();
	board_keep_tables(relids, list_length(tables));
	if (streams != NIL && !board_database(MyDatabaseId)->has_streams)
		board_announce_streams();
	board_unlock();
	return tables;
}

/* Visits the tables until none has had a merge for a while. */
static void
keep_merging(List *tables, TimestampTz start)
{
	TimestampTz last_merge = start;
	List *busy = NIL;

	for (TimestampTz now = start; now < start + TURN; now = GetCurrentTimestamp())
	{
		List *merged = visit_tables(tables);

		if (merged != NIL)
		{
			busy = list_concat_unique_oid(busy, merged);
			last_merge = GetCurrentTimestamp();
		}
		else if (busy == NIL || now >= Min(last_merge + LINGER, start + LONGEST_LINGER))
			return;
		else
			worker_sleep_until(now + POLL);
		list_free(merged);
		tables = busy;
	}
}

void
olap_maintenance_main(Datum argument)
{
	worker_start(argument);
	/* A crash may undo a merge, which loses nothing. Waiting would hold the table's turn. */
	SetConfigOption("synchronous_commit", "off", PGC_SUSET, PGC_S_OVERRIDE);
	keep_merging(survey_database(), GetCurrentTimestamp());
}
