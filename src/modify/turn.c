#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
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

/* Those that FOR UPDATE, FOR SHARE and their kin name, with this policy. */
static List *
locked_tables(const PlannedStmt *statement, LockWaitPolicy policy)
{
	List *relids = NIL;
	ListCell *cell;

	foreach(cell, statement->rowMarks)
	{
		const PlanRowMark *mark = lfirst(cell);
		Oid relid = rt_fetch(mark->rti, statement->rtable)->relid;

		if (mark->strength != LCS_NONE && mark->waitPolicy == policy && table_is_olap(relid))
			relids = lappend_oid(relids, relid);
	}
	return relids;
}

static List *
awaited_tables(const PlannedStmt *statement)
{
	List *relids =
		add_changed_tables(locked_tables(statement, LockWaitBlock), statement, statement->planTree);
	ListCell *cell;

	foreach(cell, statement->subplans)
		relids = add_changed_tables(relids, statement, lfirst(cell));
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
static bool
take_turn_unless_user_has_it(const Table *table)
{
	return table_take_turn(table, false) ||
		   (!table_lock_is_held_by_user(table, TABLE_LOCK_TURN) && table_take_turn(table, true));
}

/* Returns the tables whose rows SKIP LOCKED has to skip. */
static List *
take_turns(QueryDesc *query)
{
	List *awaited = awaited_tables(query->plannedstmt);
	List *nowait = locked_tables(query->plannedstmt, LockWaitError);
	List *relids = list_concat(locked_tables(query->plannedstmt, LockWaitSkip),
							   list_concat_copy(awaited, nowait));
	List *skipped = NIL;
	ListCell *cell;

	/* In one order, so that two statements cannot deadlock over them. */
	list_sort(relids, list_oid_cmp);
	list_deduplicate_oid(relids);
	foreach(cell, relids)
	{
		Relation relation = table_open(lfirst_oid(cell), RowShareLock);
		const Table *table = table_describe(relation);
		bool refuses_to_wait = list_member_oid(nowait, table->relid);

		if (!refuses_to_wait && list_member_oid(awaited, table->relid))
			table_take_turn(table, true);
		else if (!take_turn_unless_user_has_it(table))
		{
			if (refuses_to_wait)
				ereport(ERROR, (errcode(ERRCODE_LOCK_NOT_AVAILABLE),
								errmsg("could not obtain lock on row in relation \"%s\"",
									   table->engine.name),
								errdetail("The rows of an olap table are locked all together.")));
			skipped = lappend_oid(skipped, table->relid);
		}
		table_close(relation, NoLock);
	}
	if (relids != NIL && !IsolationUsesXactSnapshot())
		renew_snapshot(query);
	return skipped;
}

static TupleTableSlot *
yield_no_row(PlanState *node)
{
	return NULL;
}

/* Empties the scans that are to lock rows of these tables. Others of the same tables go on. */
static bool
skip_locked_scans(PlanState *node, void *relids)
{
	Index index = IsA(node, ForeignScanState) ? ((const Scan *) node->plan)->scanrelid : 0;
	const ExecRowMark *mark = index > 0 ? ExecFindRowMark(node->state, index, true) : NULL;

	if (mark != NULL && mark->waitPolicy == LockWaitSkip && list_member_oid(relids, mark->relid))
		ExecSetExecProcNode(node, yield_no_row);
	return planstate_tree_walker(node, skip_locked_scans, relids);
}

static void
start_executor(QueryDesc *query, int flags)
{
	List *skipped = NIL;

	/* The executor refuses the statement in a read-only transaction or in parallel mode. */
	if ((query->plannedstmt->resultRelations != NIL || query->plannedstmt->rowMarks != NIL) &&
		(flags & EXEC_FLAG_EXPLAIN_ONLY) == 0 && !XactReadOnly && !IsInParallelMode())
		skipped = take_turns(query);
	(next_executor_start != NULL ? next_executor_start : standard_ExecutorStart)(query, flags);
	if (skipped != NIL)
		skip_locked_scans(query->planstate, skipped);
}

void
turns_init(void)
{
	next_executor_start = ExecutorStart_hook;
	ExecutorStart_hook = start_executor;
}
