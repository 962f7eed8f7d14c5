#include "postgres.h"

#include "access/xact.h"
#include "commands/trigger.h"
#include "executor/executor.h"
#include "nodes/pathnodes.h"
#include "utils/rel.h"

#include "modify/routine.h"
#include "modify/writer.h"
#include "store/lifecycle.h"

typedef struct Insertion
{
	Writer *writer;
	CmdType operation; /* a row also arrives when an UPDATE moves it from a heap partition */
	bool checks_bound;
} Insertion;

static void
refuse_change(PlannerInfo *root, Index index, RangeTblEntry *entry, Relation relation)
{
	ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("cannot update or delete rows of olap table \"%s\"",
						   RelationGetRelationName(relation)),
					errhint("Olap tables support only INSERT, COPY and TRUNCATE so far.")));
}

static void
begin_insert(ModifyTableState *statement, ResultRelInfo *target)
{
	const EState *executor = statement->ps.state;
	Insertion *insertion = MemoryContextAlloc(executor->es_query_cxt, sizeof(Insertion));
	bool is_copy = executor->es_plannedstmt == NULL;
	bool has_before_trigger = target->ri_TrigDesc && target->ri_TrigDesc->trig_insert_before_row;
	MemoryContext caller = MemoryContextSwitchTo(executor->es_query_cxt);

	insertion->writer = writer_create(target->ri_RelationDesc, is_copy ? GetCurrentCommandId(true)
																	   : executor->es_output_cid);
	insertion->operation = statement->operation;
	/* Routing has checked the bound, unless a trigger changes the row. COPY always checks. */
	insertion->checks_bound = !is_copy && target->ri_RelationDesc->rd_rel->relispartition &&
							  (target->ri_RootResultRelInfo == NULL || has_before_trigger);
	target->ri_FdwState = insertion;
	MemoryContextSwitchTo(caller);
}

static void
begin_modify(ModifyTableState *statement, ResultRelInfo *target, List *private_list, int subplan,
			 int flags)
{
	if ((flags & EXEC_FLAG_EXPLAIN_ONLY) == 0)
		begin_insert(statement, target);
}

/* PostgreSQL leaves all of these to the wrapper, a partitioned parent's row security too. */
static void
check_row(const Insertion *insertion, ResultRelInfo *target, TupleTableSlot *slot, EState *executor)
{
	slot->tts_tableOid = RelationGetRelid(target->ri_RelationDesc);
	if (target->ri_WithCheckOptions != NIL && insertion->operation != CMD_UPDATE)
		ExecWithCheckOptions(WCO_RLS_INSERT_CHECK, target, slot, executor);
	if (target->ri_WithCheckOptions != NIL && insertion->operation != CMD_INSERT)
		ExecWithCheckOptions(WCO_RLS_UPDATE_CHECK, target, slot, executor);
	if (RelationGetDescr(target->ri_RelationDesc)->constr != NULL)
		ExecConstraints(target, slot, executor);
	if (insertion->checks_bound)
		ExecPartitionCheck(target, slot, executor, true);
}

/* The writer batches by itself. The executor's batches would only add a copy of each row. */
static TupleTableSlot *
insert_row(EState *executor, ResultRelInfo *target, TupleTableSlot *slot, TupleTableSlot *plan_slot)
{
	const Insertion *insertion = target->ri_FdwState;

	check_row(insertion, target, slot, executor);
	writer_append(insertion->writer, slot);
	return slot;
}

static void
end_insert(EState *executor, ResultRelInfo *target)
{
	const Insertion *insertion = target->ri_FdwState;

	if (insertion != NULL)
		writer_finish(insertion->writer);
	target->ri_FdwState = NULL;
}

static void
truncate_tables(List *relations, DropBehavior behavior, bool restart_sequences)
{
	ListCell *cell;

	foreach(cell, relations)
		stores_truncate(table_describe(lfirst(cell)));
}

void
modify_fill_routine(FdwRoutine *routine)
{
	routine->AddForeignUpdateTargets = refuse_change;
	routine->BeginForeignModify = begin_modify;
	routine->BeginForeignInsert = begin_insert;
	routine->ExecForeignInsert = insert_row;
	routine->EndForeignModify = end_insert;
	routine->EndForeignInsert = end_insert;
	routine->ExecForeignTruncate = truncate_tables;
}
