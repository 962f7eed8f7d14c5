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

/* In the order of their OIDs, so that two statements cannot deadlock over them. */
static List *
changed_tables(const PlannedStmt *statement)
{
	List *relids = add_changed_tables(NIL, statement, statement->planTree);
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

static void
take_turns(QueryDesc *query)
{
	List *relids = changed_tables(query->plannedstmt);
	ListCell *cell;

	foreach(cell, relids)
	{
		Relation relation = table_open(lfirst_oid(cell), RowExclusiveLock);

		table_take_turn(table_describe(relation), true);
		table_close(relation, NoLock);
	}
	if (relids != NIL && !IsolationUsesXactSnapshot())
		renew_snapshot(query);
}

static void
start_executor(QueryDesc *query, int flags)
{
	/* The executor refuses the statement in a read-only transaction or in parallel mode. */
	if (query->plannedstmt->resultRelations != NIL && (flags & EXEC_FLAG_EXPLAIN_ONLY) == 0 &&
		!XactReadOnly && !IsInParallelMode())
		take_turns(query);
	(next_executor_start != NULL ? next_executor_start : standard_ExecutorStart)(query, flags);
}

void
turns_init(void)
{
	next_executor_start = ExecutorStart_hook;
	ExecutorStart_hook = start_executor;
}
