#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "parser/parsetree.h"
#include "utils/snapmgr.h"

#include "modify/turn.h"
#include "store/lock.h"
#include "store/merge.h"

static ExecutorStart_hook_type next_executor_start;

static List *
add_changed_tables(List *relids, const PlannedStmt *statement, const Plan *plan)
{
	ListCell *cell;

	if (plan == NULL || !IsA(plan, ModifyTable) ||
		((const ModifyTable *) plan)->operation == CMD_INSERT)
		return relids;
	foreach(cell, ((const ModifyTable *) plan)->resultRelations)
	{
		Oid relid = rt_fetch(lfirst_int(cell), statement->rtable)->relid;

		if (!table_is_olap(relid))
			continue;
		relids = lappend_oid(relids, relid);
		if (((const ModifyTable *) plan)->rootRelation != 0)
		{
			Relation relation = table_open(relid, RowExclusiveLock);

			parent_take_turn(table_describe(relation));
			table_close(relation, NoLock);
		}
	}
	return relids;
}

/* Those that FOR UPDATE, FOR SHARE and their kin name; if asked, only with NOWAIT. */
static List *
locked_tables(const PlannedStmt *statement, bool only_nowait)
{
	List *relids = NIL;
	ListCell *cell;

	foreach(cell, statement->rowMarks)
	{
		const PlanRowMark *mark = lfirst(cell);
		Oid relid = rt_fetch(mark->rti, statement->rtable)->relid;

		if (mark->strength != LCS_NONE && (!only_nowait || mark->waitPolicy == LockWaitError) &&
			table_is_olap(relid))
			relids = lappend_oid(relids, relid);
	}
	return relids;
}

/* In the order of their OIDs, so that two statements cannot deadlock over them. */
static List *
changed_tables(const PlannedStmt *statement)
{
	List *relids =
		add_changed_tables(locked_tables(statement, false), statement, statement->planTree);
	ListCell *cell;

	foreach(cell, statement->subplans)
		relids = add_changed_tables(relids, statement, lfirst(cell));
	list_sort(relids, list_oid_cmp);
	return relids;
}

/* The active snapshot follows, because the statement's stable functions read under that. */
static void
renew_snapshot(QueryDesc *query)
{
	Snapshot fresh = RegisterSnapshot(GetLatestSnapshot());

	fresh->curcid = query->snapshot->curcid;
	if (ActiveSnapshotSet() && GetActiveSnapshot() == query->snapshot)
	{
		PopActiveSnapshot();
		PushActiveSnapshot(fresh);
	}
	UnregisterSnapshot(query->snapshot);
	query->snapshot = fresh;
}

/* Background work must not fail a statement, and is soon done. */
static void
refuse_to_wait_for_users(const Table *table)
{
	if (!table_take_turn(table, false) && table_lock_is_held_by_user(table, TABLE_LOCK_TURN))
		ereport(ERROR,
				(errcode(ERRCODE_LOCK_NOT_AVAILABLE),
				 errmsg("could not obtain lock on row in relation \"%s\"", table->engine.name),
				 errdetail("The rows of an olap table are locked all together.")));
}

static void
take_turns(QueryDesc *query)
{
	List *relids = changed_tables(query->plannedstmt);
	List *nowait = locked_tables(query->plannedstmt, true);
	ListCell *cell;

	foreach(cell, relids)
	{
		Relation relation = table_open(lfirst_oid(cell), RowShareLock);
		const Table *table = table_describe(relation);

		if (list_member_oid(nowait, table->relid))
			refuse_to_wait_for_users(table);
		table_take_turn(table, true);
		table_close(relation, NoLock);
	}
	if (relids != NIL && !IsolationUsesXactSnapshot())
		renew_snapshot(query);
}

static void
start_executor(QueryDesc *query, int flags)
{
	/* The executor refuses the statement in a read-only transaction or in parallel mode. */
	if ((query->plannedstmt->resultRelations != NIL || query->plannedstmt->rowMarks != NIL) &&
		(flags & EXEC_FLAG_EXPLAIN_ONLY) == 0 && !XactReadOnly && !IsInParallelMode())
		take_turns(query);
	(next_executor_start != NULL ? next_executor_start : standard_ExecutorStart)(query, flags);
}

void
turns_init(void)
{
	next_executor_start = ExecutorStart_hook;
	ExecutorStart_hook = start_executor;
}
