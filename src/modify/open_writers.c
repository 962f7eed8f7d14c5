/* All the writers of a process: their budget, their readers, and the ends of their transactions. */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"

#include "bridge/settings.h"
#include "modify/deleter.h"
#include "modify/writer_state.h"

static dlist_head writers = DLIST_STATIC_INIT(writers);
static size_t memory_of_all_buffers;
static ExecutorStart_hook_type next_executor_start;

void
open_writers_account(Writer *writer, size_t memory)
{
	memory_of_all_buffers += memory - writer->buffer_memory;
	writer->buffer_memory = memory;
}

static void
discard(void *argument)
{
	Writer *writer = argument;

	if (!writer->is_listed)
		return;
	dlist_delete(&writer->link);
	writer->is_listed = false;
	open_writers_account(writer, 0);
	olap_writer_destroy(writer->buffer);
}

void
open_writers_add(Writer *writer)
{
	writer->on_memory_deleted.func = discard;
	writer->on_memory_deleted.arg = writer;
	MemoryContextRegisterResetCallback(writer->memory, &writer->on_memory_deleted);
	dlist_push_tail(&writers, &writer->link);
	writer->is_listed = true;
}

bool
open_writers_are_over_budget(void)
{
	return memory_of_all_buffers > (size_t) olap_query_memory_kb * 1024;
}

Writer *
open_writers_largest(void)
{
	Writer *largest = NULL;
	dlist_iter iterator;

	dlist_foreach(iterator, &writers)
	{
		Writer *writer = dlist_container(Writer, link, iterator.cur);

		if (writer->buffered_rows > 0 &&
			(!largest || writer->buffer_memory > largest->buffer_memory))
			largest = writer;
	}
	return largest;
}

void
open_writers_flush(Oid relid, CommandId before)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &writers)
	{
		Writer *writer = dlist_container(Writer, link, iterator.cur);

		if (writer->table->relid == relid && writer->command < before)
			writer_flush(writer);
	}
}

void
writers_flush_for_reader(Oid relid, Snapshot snapshot)
{
	open_writers_flush(relid, snapshot->curcid);
	deleters_flush(relid, snapshot->curcid);
}

static void
flush_for_executor(const QueryDesc *query)
{
	const PlannedStmt *plan = query->plannedstmt;
	dlist_iter iterator;
	ListCell *cell;

	/* A function in a parallel plan may read any table, and nothing can be written by then. */
	if (plan->parallelModeNeeded)
	{
		dlist_foreach(iterator, &writers)
			writer_flush(dlist_container(Writer, link, iterator.cur));
		deleters_flush(InvalidOid, InvalidCommandId);
		return;
	}
	foreach(cell, plan->rtable)
	{
		const RangeTblEntry *entry = lfirst_node(RangeTblEntry, cell);
		bool only_inserted =
			plan->commandType == CMD_INSERT &&
			list_member_int(plan->resultRelations, foreach_current_index(cell) + 1);

		if (entry->rtekind == RTE_RELATION && !only_inserted)
			writers_flush_for_reader(entry->relid, query->snapshot);
	}
}

static void
start_executor(QueryDesc *query, int flags)
{
	if ((!dlist_is_empty(&writers) || deleters_are_open()) && query->snapshot != NULL &&
		!IsInParallelMode())
		flush_for_executor(query);
	(next_executor_start != NULL ? next_executor_start : standard_ExecutorStart)(query, flags);
}

/* The memory of a failed command may outlast the abort, but its rows must not. */
static void
end_level(int level, bool committed)
{
	dlist_mutable_iter iterator;

	dlist_foreach_modify(iterator, &writers)
	{
		Writer *writer = dlist_container(Writer, link, iterator.cur);

		if (writer->level < level)
			staged_end_level(&writer->staged, level, committed);
		else if (committed)
			writer->level = level - 1;
		else
			discard(writer);
	}
}

static void
on_subtransaction(SubXactEvent event, SubTransactionId id, SubTransactionId parent, void *argument)
{
	if (event == SUBXACT_EVENT_COMMIT_SUB || event == SUBXACT_EVENT_ABORT_SUB)
		end_level(GetCurrentTransactionNestLevel(), event == SUBXACT_EVENT_COMMIT_SUB);
}

static void
on_transaction(XactEvent event, void *argument)
{
	if (event == XACT_EVENT_ABORT)
		end_level(1, false);
	else if ((event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE) &&
			 !dlist_is_empty(&writers))
		elog(ERROR, "a writer of an olap table was never finished");
}

void
writers_init(void)
{
	next_executor_start = ExecutorStart_hook;
	ExecutorStart_hook = start_executor;
	RegisterSubXactCallback(on_subtransaction, NULL);
	RegisterXactCallback(on_transaction, NULL);
}
