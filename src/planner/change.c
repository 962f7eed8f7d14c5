#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "optimizer/appendinfo.h"

#include "executor/plan_step.h"
#include "planner/change.h"

void
add_row_identity(PlannerInfo *root, Index index, RangeTblEntry *entry, Relation relation)
{
	add_row_identity_var(
		root, makeVar((int) index, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0),
		index, "ctid");

	/* PostgreSQL asks for the old row only for an UPDATE or a trigger. */
	if (root->parse->commandType == CMD_DELETE && root->parse->returningList != NIL)
		add_row_identity_var(root,
							 makeVar((int) index, InvalidAttrNumber, RECORDOID, -1, InvalidOid, 0),
							 index, "wholerow");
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
