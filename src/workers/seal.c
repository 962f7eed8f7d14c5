/* olap.seal() and olap.compact(). */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "modify/retention.h"
#include "modify/tombstone_expiry.h"
#include "modify/writer.h"
#include "store/deltas.h"
#include "store/lifecycle.h"
#include "store/merge.h"
#include "stream/targets.h"
#include "workers/merging.h"
#include "workers/upkeep.h"

PG_FUNCTION_INFO_V1(olap_seal);
PG_FUNCTION_INFO_V1(olap_compact);

/* The statement's own snapshot is older than the lock, and than what this function has done. */
static void
push_new_snapshot(const Table *table)
{
	CommandCounterIncrement();
	PushCopiedSnapshot(GetTransactionSnapshot());
	UpdateActiveSnapshotCommandId();
	writers_flush_for_reader(table->relid, GetActiveSnapshot());
}

static void
reach_goal(const Table *table, OlapMergeGoal goal)
{
	push_new_snapshot(table);

	MergePlan *plan = merges_plan(table, goal);

	merges_run(plan, plan->task_count);
	PopActiveSnapshot();
}

static void
compact_table(Relation relation, const Table *table)
{
	/* From here on no one else deletes a row, so none is carried over. */
	table_take_turn(table, true);
	push_new_snapshot(table);
	retention_apply(relation, EXPIRE_ROWS);
	tombstones_expire_all(table);
	PopActiveSnapshot();
	reach_goal(table, OLAP_GOAL_COMPACT);
	deltas_tidy(table);
	push_new_snapshot(table);
	sweep_cache(table, segment_list_read(table, GetActiveSnapshot()));
	PopActiveSnapshot();
}

static void
seal_tables(Oid relid, bool compact)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap seal", ALLOCSET_DEFAULT_SIZES);
	ListCell *cell;

	PreventCommandIfReadOnly(compact ? "olap.compact()" : "olap.seal()");
	foreach(cell, target_tables(relid, TARGET_OWNER, MERGE_LOCK))
	{
		MemoryContext outer = MemoryContextSwitchTo(memory);
		Relation relation = table_open(lfirst_oid(cell), NoLock);
		const Table *table = table_describe(relation);

		stores_activate(table);
		/* Carrying deletes over would show them to a snapshot that is older. */
		if (IsolationUsesXactSnapshot())
			table_take_turn(table, true);
		reach_goal(table, OLAP_GOAL_SEAL);
		if (compact)
			compact_table(relation, table);
		table_announce_change(table->relid);
		table_close(relation, NoLock);
		MemoryContextSwitchTo(outer);
		MemoryContextReset(memory);
	}
	MemoryContextDelete(memory);
}

Datum
olap_seal(PG_FUNCTION_ARGS)
{
	seal_tables(PG_GETARG_OID(0), false);
	PG_RETURN_VOID();
}

Datum
olap_compact(PG_FUNCTION_ARGS)
{
	seal_tables(PG_GETARG_OID(0), true);
	PG_RETURN_VOID();
}
