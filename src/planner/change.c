#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "optimizer/appendinfo.h"
#include "parser/parsetree.h"
#include "utils/rel.h"

#include "executor/plan_step.h"
#include "modify/tombstones.h"
#include "planner/change.h"

static void
add_old_row(PlannerInfo *root, int index)
{
	add_row_identity_var(root, makeVar(index, InvalidAttrNumber, RECORDOID, -1, InvalidOid, 0),
						 index, "wholerow");
}

static bool
has_old_rows(const PlannerInfo *root)
{
	ListCell *cell;

	foreach(cell, root->row_identity_vars)
	{
		if (strcmp(lfirst_node(RowIdentityVarInfo, cell)->rowidname, "wholerow") == 0)
			return true;
	}
	return false;
}

static bool
has_row_delete_triggers(Relation relation)
{
	const TriggerDesc *triggers = relation->trigdesc;

	return triggers != NULL &&
		   (triggers->trig_delete_before_row || triggers->trig_delete_after_row);
}

/*
 * PostgreSQL asks for the old row only for an UPDATE, and of a table with triggers. But if one
 * foreign partition gives it, the executor expects it from them all.
 */
static void
add_old_rows_for_delete(PlannerInfo *root, int index, Relation relation)
{
	bool is_child = index != root->parse->resultRelation;
	bool leaves_tombstones = removed_rows_leave_tombstones(table_describe(relation));

	if (root->parse->returningList != NIL || has_old_rows(root) || (leaves_tombstones && !is_child))
		add_old_row(root, index);
	else if (is_child && (leaves_tombstones || has_row_delete_triggers(relation)))
	{
		for (int leaf = -1; (leaf = bms_next_member(root->leaf_result_relids, leaf)) >= 0;)
		{
			if (planner_rt_fetch(leaf, root)->relkind == RELKIND_FOREIGN_TABLE)
				add_old_row(root, leaf);
		}
	}
}

void
add_row_identity(PlannerInfo *root, Index index, RangeTblEntry *entry, Relation relation)
{
	Var *ctid = makeVar((int) index, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0);

	add_row_identity_var(root, ctid, index, "ctid");
	if (root->parse->commandType == CMD_DELETE)
		add_old_rows_for_delete(root, (int) index, relation);
}

/* The scan of the table, if its rows go straight to the ModifyTable. */
static ForeignScan *
find_own_scan(const ModifyTable *plan, Index index, int subplan)
{
	Plan *input = outerPlan(plan);

	if (IsA(input, Result) && outerPlan(input) != NULL && IsA(outerPlan(input), Append))
		input = outerPlan(input);
	if (IsA(input, Append) && subplan < list_length(((Append *) input)->appendplans))
		input = list_nth(((Append *) input)->appendplans, subplan);
	if (!IsA(input, ForeignScan) || ((Scan *) input)->scanrelid != index || input->qual != NIL)
		return NULL;
	return (ForeignScan *) input;
}

bool
plan_direct_delete(PlannerInfo *root, ModifyTable *plan, Index index, int subplan)
{
	ForeignScan *scan = plan->operation == CMD_DELETE && plan->returningLists == NIL
							? find_own_scan(plan, index, subplan)
							: NULL;

	if (scan == NULL || list_length(pushed_plan_decode(scan->fdw_private).slot_attributes) != 1)
		return false;
	scan->operation = CMD_DELETE;
	scan->resultRelation = index;
	scan->fdw_private = lappend(scan->fdw_private, makeBoolean(plan->canSetTag));
	return true;
}
