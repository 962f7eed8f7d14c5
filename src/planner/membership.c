#include "planner/membership.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

#include "expression/comparison.h"
#include "planner/calls.h"
#include "planner/cost.h"
#include "planner/filter.h"
#include "planner/join_key.h"

static bool
collect_subplans(Node *node, List **subplans)
{
	if (node == NULL || IsA(node, AlternativeSubPlan))
		return false;
	if (!IsA(node, SubPlan))
		return expression_tree_walker(node, collect_subplans, subplans);
	*subplans = lappend(*subplans, node);
	return false;
}

/* Does it compare one expression with the subquery's one column, which no row changes? */
static bool
is_membership(const SubPlan *subplan)
{
	const OpExpr *test = (const OpExpr *) subplan->testexpr;

	if (subplan->subLinkType != ANY_SUBLINK || subplan->parParam != NIL ||
		list_length(subplan->paramIds) != 1 || !equality_needs_no_cast(test))
		return false;

	const Node *member = lsecond(test->args);

	if (IsA(member, RelabelType))
		member = (const Node *) ((const RelabelType *) member)->arg;
	return IsA(member, Param) && ((const Param *) member)->paramkind == PARAM_EXEC &&
		   ((const Param *) member)->paramid == linitial_int(subplan->paramIds);
}

/* The plan alone, without the comparison. */
static SubPlan *
bare_subplan(const SubPlan *subplan)
{
	SubPlan *bare = copyObject(unconstify(SubPlan *, subplan));

	bare->subLinkType = EXISTS_SUBLINK;
	bare->testexpr = NULL;
	bare->paramIds = NIL;
	bare->useHashTable = false;
	return bare;
}

/* False only for a query of tables that does no more than select, compare and count. */
static bool
may_fail(Node *node, void *context)
{
	Comparison comparison;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, may_fail, context, 0);
	if (IsA(node, SubLink) || IsA(node, SubPlan) || IsA(node, CoerceToDomain))
		return true;

	bool is_harmless = recognize_comparison(node, &comparison) ||
					   (IsA(node, Aggref) && ((Aggref *) node)->aggstar);

	return (!is_harmless && call_may_fail(node)) || expression_tree_walker(node, may_fail, context);
}

static bool
subquery_may_fail(const PlannerInfo *root, const SubPlan *subplan)
{
	const PlannerInfo *inner = list_nth(root->glob->subroots, subplan->plan_id - 1);

	return inner->init_plans != NIL || may_fail((Node *) inner->parse, NULL);
}

static bool
push_mark_join(PlannerInfo *root, Pushdown *pushdown, SubPlan *subplan, Expr *condition)
{
	const OpExpr *test = (const OpExpr *) subplan->testexpr;
	Expr *key;

	if (!is_membership(subplan) || pushdown_rewrite(pushdown, linitial(test->args), &key) != NULL)
		return false;

	/* Both operands are always computed, so they may fail only if nothing guards them. */
	bool is_whole =
		(is_notclause(condition) ? get_notclausearg(condition) : condition) == (Expr *) subplan;

	if (!is_whole && (contain_leaked_vars((Node *) key) || subquery_may_fail(root, subplan)))
		return false;

	const Plan *plan = planner_subplan_get_plan(root, subplan);

	pushdown_add_step(pushdown, OLAP_PLAN_JOIN, list_make1(key), 0)->join = (JoinStep){
		.kind = OLAP_JOIN_MARK,
		.input_columns = list_length(pushdown->columns),
		.operators = list_make1_oid(test->opno),
		.side_types = list_make1_oid(exprType(lsecond(test->args))),
		.side_names = list_make1(makeString("value")),
		.subplan = bare_subplan(subplan),
	};
	pushdown->columns = lappend(list_copy(pushdown->columns), subplan);
	cost_join(pushdown, plan->total_cost, plan->plan_rows, plan->plan_width);
	return true;
}

static bool
push_condition(PlannerInfo *root, Pushdown *pushdown, Expr *condition)
{
	List *columns = pushdown->columns;
	List *subplans = NIL;
	ListCell *cell;

	collect_subplans((Node *) condition, &subplans);
	foreach(cell, subplans)
	{
		if (!push_mark_join(root, pushdown, lfirst(cell), condition))
			return false;
	}
	push_filter(root, pushdown, list_make1(condition));
	pushdown->columns = columns;
	return pushdown->local_quals == NIL;
}

void
push_memberships(PlannerInfo *root, Pushdown *pushdown)
{
	Pushdown attempt = *pushdown;
	ListCell *cell;

	if (!contain_subplans((Node *) pushdown->local_quals) || !query_only_reads(root))
		return;
	attempt.local_quals = NIL;
	attempt.blocker = NULL;
	attempt.refusals = palloc0(sizeof(List *));
	foreach(cell, pushdown->local_quals)
	{
		if (!push_condition(root, &attempt, lfirst(cell)))
			return;
	}
	*pushdown = attempt;
}
