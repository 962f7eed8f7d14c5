#include "planner/join.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/paramassign.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planmain.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "planner/cost.h"
#include "planner/filter.h"
#include "planner/unnest.h"

/* The keys are held in one array, which cannot spill. */
#define MAX_JOIN_KEYS 100000

/* RestrictInfos. */
static List *
join_conditions(PlannerInfo *root, const RelOptInfo *outer, RelOptInfo *inner)
{
	Relids both = bms_union(outer->relids, inner->relids);

#if PG_VERSION_NUM >= 160000
	List *equalities = generate_join_implied_equalities(root, both, outer->relids, inner, NULL);
#else
	List *equalities = generate_join_implied_equalities(root, both, outer->relids, inner);
#endif

	return list_concat_copy(inner->joininfo, equalities);
}

static bool
push_function_join(PlannerInfo *root, Pushdown *pushdown, const RelOptInfo *outer,
				   RelOptInfo *inner, const RangeTblEntry *entry)
{
	if (root->join_info_list != NIL || !bms_equal(inner->lateral_relids, outer->relids) ||
		entry->funcordinality || list_length(entry->functions) != 1)
		return false;

	FuncExpr *call = (FuncExpr *) linitial_node(RangeTblFunction, entry->functions)->funcexpr;

	if (!IsA(call, FuncExpr) || !call->funcretset || type_is_rowtype(call->funcresulttype))
		return false;

	Var *element = makeVar((int) inner->relid, 1, call->funcresulttype, -1, call->funccollid, 0);

	if (push_unnest(pushdown, call, (Expr *) element) != NULL)
		return false;
	push_filter(root, pushdown,
				list_concat_copy(inner->baserestrictinfo, join_conditions(root, outer, inner)));
	return true;
}

static bool
has_small_limit(const RelOptInfo *subquery)
{
	if (subquery->subroot == NULL)
		return false;

	const Query *query = subquery->subroot->parse;
	const Const *count = (const Const *) query->limitCount;

	return count != NULL && IsA(count, Const) && !count->constisnull &&
		   DatumGetInt64(count->constvalue) <= MAX_JOIN_KEYS &&
		   query->limitOption != LIMIT_OPTION_WITH_TIES;
}

/* Does each row of `outer` come out once if it has a match, and otherwise not at all? */
static bool
only_filters(PlannerInfo *root, const RelOptInfo *outer, RelOptInfo *inner, List *conditions)
{
	if (root->join_info_list == NIL)
		return innerrel_is_unique(root, bms_union(outer->relids, inner->relids), outer->relids,
								  inner, JOIN_INNER, conditions, false);

	const SpecialJoinInfo *special = linitial(root->join_info_list);

	return special->jointype == JOIN_SEMI && bms_equal(special->syn_righthand, inner->relids);
}

/* `key = ANY (keys)` for the equality, whose other side is returned in `inner_key`. Or NULL. */
static ScalarArrayOpExpr *
equality_as_membership(PlannerInfo *root, const RestrictInfo *equality, const RelOptInfo *outer,
					   Expr **inner_key)
{
	if (!equality->can_join || equality->mergeopfamilies == NIL)
		return NULL;

	const OpExpr *call = (const OpExpr *) equality->clause;
	bool outer_is_left = bms_equal(equality->left_relids, outer->relids);
	Oid operator_id = outer_is_left ? call->opno : get_commutator(call->opno);

	*inner_key = list_nth(call->args, outer_is_left ? 1 : 0);

	Oid array_type = get_array_type(exprType((Node *) *inner_key));

	if (!OidIsValid(operator_id) || !OidIsValid(array_type))
		return NULL;

	ScalarArrayOpExpr *membership = makeNode(ScalarArrayOpExpr);

	membership->opno = operator_id;
	membership->opfuncid = get_opcode(operator_id);
	membership->useOr = true;
	membership->inputcollid = call->inputcollid;
	membership->args = list_make2(
		list_nth(call->args, outer_is_left ? 0 : 1),
		generate_new_exec_param(root, array_type, -1, exprCollation((Node *) *inner_key)));
	membership->location = -1;
	return membership;
}

/* In a scan, the condition can also prune and use indexes. */
static void
add_condition(Pushdown *pushdown, Expr *condition)
{
	if (pushdown->step->kind != OLAP_PLAN_SCAN)
	{
		pushdown_add_step(pushdown, OLAP_PLAN_FILTER, list_make1(condition), 1);
		return;
	}

	PlanStep *scan = palloc(sizeof(PlanStep));

	*scan = *pushdown->step;
	scan->expressions = lappend(list_copy(scan->expressions), condition);
	pushdown->step = scan;
	pushdown->engine_cost += cost_in_engine(pushdown->rows, 1);
}

static bool
push_subquery_join(PlannerInfo *root, Pushdown *pushdown, const RelOptInfo *outer,
				   RelOptInfo *inner)
{
	if (!has_small_limit(inner) || root->hasLateralRTEs)
		return false;

	List *conditions = join_conditions(root, outer, inner);

	if (list_length(conditions) != 1 || !only_filters(root, outer, inner, conditions))
		return false;

	Expr *inner_key;
	Expr *rewritten;
	ScalarArrayOpExpr *membership =
		equality_as_membership(root, linitial(conditions), outer, &inner_key);

	if (membership == NULL || pushdown_rewrite(pushdown, (Expr *) membership, &rewritten) != NULL)
		return false;

	PathTarget *keys = create_empty_pathtarget();

	add_column_to_pathtarget(keys, inner_key, 0);
	add_condition(pushdown, rewritten);
	pushdown->join_keys = lsecond(membership->args);
	pushdown->join_path = (Path *) create_projection_path(root, inner, inner->cheapest_total_path,
														  set_pathtarget_cost_width(root, keys));
	return true;
}

bool
push_join(PlannerInfo *root, Pushdown *pushdown, RelOptInfo *outer, RelOptInfo *inner)
{
	if (!bms_is_empty(outer->lateral_relids))
		return false;
	if (inner->rtekind == RTE_FUNCTION)
		return push_function_join(root, pushdown, outer, inner,
								  planner_rt_fetch(inner->relid, root));
	return inner->rtekind == RTE_SUBQUERY && push_subquery_join(root, pushdown, outer, inner);
}
