#include "postgres.h"

#include "access/sysattr.h"
#include "access/xact.h"
#include "commands/trigger.h"
#include "executor/executor.h"
#include "utils/rel.h"
#include "utils/rls.h"

#include "modify/deleter.h"
#include "modify/routine.h"
#include "modify/tombstones.h"
#include "modify/writer.h"
#include "store/lifecycle.h"
#include "store/lock.h"
#include "store/origins.h"

/* One table's part in a statement. */
typedef struct Modification
{
	Writer *writer;          /* NULL for a DELETE that leaves no tombstones */
	Deleter *deleter;        /* NULL unless it is a target of UPDATE or DELETE */
	CmdType operation;       /* a row also arrives when an UPDATE moves it from a heap partition */
	bool checks_bound;       /* of a row that is inserted */
	bool keeps_old_rows;     /* ON CONFLICT DO NOTHING, with a key */
	OriginFinder *origins;   /* an updated row stays that of its message */
	TupleTableSlot *vacated; /* for each old row, if they leave tombstones */
	RowPlace old_place;
	/* In the rows of the plan below. */
	AttrNumber ctid;
	AttrNumber old_row;
} Modification;

const char *delete_without_tombstones;

static Modification *
create_modification(const ModifyTableState *statement, ResultRelInfo *target)
{
	Modification *modification =
		MemoryContextAllocZero(statement->ps.state->es_query_cxt, sizeof(Modification));

	modification->operation = statement->operation;
	target->ri_FdwState = modification;
	return modification;
}

static void
refuse_row_security(Relation parent, Relation partition)
{
	if (check_enable_rls(RelationGetRelid(parent), InvalidOid, true) == RLS_ENABLED)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("cannot upsert into \"%s\" under the row security of \"%s\"",
							   RelationGetRelationName(partition), RelationGetRelationName(parent)),
						errdetail("A row could replace one that the policies protect.")));
}

static bool
may_change_key(const Table *table, ResultRelInfo *target, EState *executor)
{
	const Bitmapset *updated = ExecGetUpdatedCols(target, executor);

	for (int i = 0; i < table->key->column_count; i++)
	{
		AttrNumber attnum = table->columns[table->key->columns[i]].attnum;

		if (bms_is_member(attnum - FirstLowInvalidHeapAttributeNumber, updated) ||
			TupleDescAttr(RelationGetDescr(target->ri_RelationDesc), attnum - 1)->attgenerated)
			return true;
	}
	return target->ri_TrigDesc != NULL && target->ri_TrigDesc->trig_update_before_row;
}

static void
create_writer(Modification *modification, ModifyTableState *statement, ResultRelInfo *target,
			  CommandId command)
{
	const ModifyTable *plan = (const ModifyTable *) statement->ps.plan;
	const Table *table = table_describe(target->ri_RelationDesc);
	bool is_update = statement->operation == CMD_UPDATE;
	bool changes_keys =
		table->key != NULL && is_update && may_change_key(table, target, statement->ps.state);

	if (table->key != NULL && target->ri_RootResultRelInfo != NULL && (!is_update || changes_keys))
		refuse_row_security(target->ri_RootResultRelInfo->ri_RelationDesc, target->ri_RelationDesc);
	if (target->ri_RootResultRelInfo != NULL)
		parent_take_turn(table);
	modification->writer = writer_create(target->ri_RelationDesc, command);
	modification->keeps_old_rows =
		table->key != NULL && plan != NULL && plan->onConflictAction == ONCONFLICT_NOTHING;
	if (table->key != NULL && is_update)
		writer_claim_keys(modification->writer);
	if (changes_keys)
		writer_hold_rows(modification->writer);
}

static void
begin_insert(ModifyTableState *statement, ResultRelInfo *target)
{
	const EState *executor = statement->ps.state;
	/* An UPDATE may move rows into a partition that it also updates. */
	Modification *modification =
		target->ri_FdwState != NULL ? target->ri_FdwState : create_modification(statement, target);
	bool is_copy = executor->es_plannedstmt == NULL;
	bool has_before_trigger = target->ri_TrigDesc && target->ri_TrigDesc->trig_insert_before_row;
	MemoryContext caller = MemoryContextSwitchTo(executor->es_query_cxt);

	if (modification->writer == NULL)
		create_writer(modification, statement, target,
					  is_copy ? GetCurrentCommandId(true) : executor->es_output_cid);
	/* Routing has checked the bound, unless a trigger changes the row. COPY always checks. */
	modification->checks_bound = !is_copy && target->ri_RelationDesc->rd_rel->relispartition &&
								 (target->ri_RootResultRelInfo == NULL || has_before_trigger);
	MemoryContextSwitchTo(caller);
}

static void
prepare_tombstones(Modification *modification, ResultRelInfo *target, EState *executor)
{
	Relation relation = target->ri_RelationDesc;
	const Table *table = table_describe(relation);

	if (!removed_rows_leave_tombstones(table) ||
		(delete_without_tombstones != NULL &&
		 executor->es_sourceText == delete_without_tombstones) ||
		(modification->operation == CMD_UPDATE && !may_change_key(table, target, executor)))
		return;
	modification->vacated =
		ExecInitExtraTupleSlot(executor, RelationGetDescr(relation), &TTSOpsVirtual);
	if (modification->writer == NULL)
		modification->writer = writer_create(relation, executor->es_output_cid);
}

static void
begin_modify(ModifyTableState *statement, ResultRelInfo *target, List *private_list, int subplan,
			 int flags)
{
	EState *executor = statement->ps.state;

	if ((flags & EXEC_FLAG_EXPLAIN_ONLY) != 0)
		return;

	Modification *modification = create_modification(statement, target);

	if (statement->operation != CMD_DELETE)
		begin_insert(statement, target);
	if (statement->operation == CMD_INSERT)
		return;

	List *columns = outerPlanState(statement)->plan->targetlist;

	modification->ctid = ExecFindJunkAttributeInTlist(columns, "ctid");
	modification->old_row = ExecFindJunkAttributeInTlist(columns, "wholerow");
	modification->deleter =
		deleter_open(target->ri_RelationDesc, executor->es_snapshot, executor->es_output_cid);
	prepare_tombstones(modification, target, executor);
	if (statement->operation == CMD_UPDATE)
		modification->origins =
			origin_finder_create(table_describe(target->ri_RelationDesc), executor->es_snapshot,
								 deleter_list(modification->deleter));
}

/* PostgreSQL leaves all of these to the wrapper, a partitioned parent's row security too. */
static void
check_row(const Modification *modification, ResultRelInfo *target, TupleTableSlot *slot,
		  EState *executor)
{
	slot->tts_tableOid = RelationGetRelid(target->ri_RelationDesc);
	if (target->ri_WithCheckOptions != NIL && modification->operation != CMD_UPDATE)
		ExecWithCheckOptions(WCO_RLS_INSERT_CHECK, target, slot, executor);
	if (target->ri_WithCheckOptions != NIL && modification->operation != CMD_INSERT)
		ExecWithCheckOptions(WCO_RLS_UPDATE_CHECK, target, slot, executor);
	if (RelationGetDescr(target->ri_RelationDesc)->constr != NULL &&
		!writer_is_deletion(modification->writer, slot))
		ExecConstraints(target, slot, executor);
}

/* The writer batches by itself. The executor's batches would only add a copy of each row. */
static TupleTableSlot *
insert_row(EState *executor, ResultRelInfo *target, TupleTableSlot *slot, TupleTableSlot *plan_slot)
{
	const Modification *modification = target->ri_FdwState;

	check_row(modification, target, slot, executor);
	if (modification->checks_bound)
		ExecPartitionCheck(target, slot, executor, true);
	if (modification->keeps_old_rows)
	{
		slot_getallattrs(slot);
		if (writer_find_row(modification->writer, slot->tts_values, slot->tts_isnull, NULL, NULL))
			return NULL;
	}
	writer_append(modification->writer, slot);
	return slot;
}

static void
fetch_old_row(const Modification *modification, TupleTableSlot *plan_slot, TupleTableSlot *row)
{
	bool isnull;

	ExecStoreHeapTupleDatum(ExecGetJunkAttribute(plan_slot, modification->old_row, &isnull), row);
}

/* False if the statement has changed the row already, as when a join yields it twice. */
static bool
delete_old_row(Modification *modification, TupleTableSlot *plan_slot)
{
	bool isnull;
	Datum ctid = ExecGetJunkAttribute(plan_slot, modification->ctid, &isnull);

	if (isnull)
		elog(ERROR, "ctid is NULL");
	modification->old_place = row_place_from_ctid(deleter_list(modification->deleter),
												  (ItemPointer) DatumGetPointer(ctid));
	if (!deleter_delete_row(modification->deleter, modification->old_place))
		return false;
	if (modification->vacated != NULL)
	{
		fetch_old_row(modification, plan_slot, modification->vacated);
		writer_vacate_key(modification->writer, modification->vacated->tts_values,
						  modification->vacated->tts_isnull);
	}
	return true;
}

/* PostgreSQL moves rows out of heap partitions only. */
static void
refuse_move(Relation partition)
{
	ereport(ERROR, (errcode(ERRCODE_CHECK_VIOLATION),
					errmsg("new row for relation \"%s\" violates partition constraint",
						   RelationGetRelationName(partition)),
					errdetail("UPDATE cannot move a row out of an olap partition."),
					errhint("Delete the row with RETURNING, and insert that into the parent."),
					errtable(partition)));
}

static void
set_origin(Writer *writer, const Origin *origin)
{
	writer_set_hidden(writer, HIDDEN_ORIGIN_LOG, origin != NULL ? &origin->log : NULL, 0);
	writer_set_hidden(writer, HIDDEN_ORIGIN_OFFSET, origin != NULL ? &origin->offset : NULL, 0);
}

static TupleTableSlot *
update_row(EState *executor, ResultRelInfo *target, TupleTableSlot *slot, TupleTableSlot *plan_slot)
{
	Modification *modification = target->ri_FdwState;

	if (!delete_old_row(modification, plan_slot))
		return NULL;
	if (target->ri_RelationDesc->rd_rel->relispartition &&
		!ExecPartitionCheck(target, slot, executor, false))
		refuse_move(target->ri_RelationDesc);
	check_row(modification, target, slot, executor);
	if (modification->origins != NULL)
		set_origin(modification->writer,
				   origin_find(modification->origins, modification->old_place));
	writer_append(modification->writer, slot);
	set_origin(modification->writer, NULL);
	return slot;
}

static TupleTableSlot *
delete_row(EState *executor, ResultRelInfo *target, TupleTableSlot *slot, TupleTableSlot *plan_slot)
{
	Modification *modification = target->ri_FdwState;

	if (!delete_old_row(modification, plan_slot))
		return NULL;
	if (target->ri_projectReturning != NULL)
		fetch_old_row(modification, plan_slot, slot);
	return slot;
}

static void
end_modify(EState *executor, ResultRelInfo *target)
{
	const Modification *modification = target->ri_FdwState;

	/* The deleter comes first, while the cached segment list still serves it. */
	if (modification != NULL && modification->deleter != NULL)
		deleter_close(modification->deleter);
	if (modification != NULL && modification->writer != NULL)
		writer_finish(modification->writer);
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
	routine->BeginForeignModify = begin_modify;
	routine->BeginForeignInsert = begin_insert;
	routine->ExecForeignInsert = insert_row;
	routine->ExecForeignUpdate = update_row;
	routine->ExecForeignDelete = delete_row;
	routine->EndForeignModify = end_modify;
	routine->EndForeignInsert = end_modify;
	routine->ExecForeignTruncate = truncate_tables;
}
