#include "planner/filter.h"

#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "bridge/settings.h"

typedef struct Condition
{
	Expr *clause;
	int rank; /* its security level, or -1 if it is tested once, before any row is read */
	Cost cost;
	int position;
} Condition;

/* Ranks a condition as createplan.c's order_qual_clauses does. */
static Condition
rank_condition(PlannerInfo *root, Node *node, int position)
{
	Condition condition = {.clause = (Expr *) node, .position = position};
	QualCost cost;

	cost_qual_eval_node(&cost, node, root);
	condition.cost = cost.per_tuple;
	if (IsA(node, RestrictInfo))
	{
		const RestrictInfo *info = (RestrictInfo *) node;

		condition.clause = info->clause;
		if (info->pseudoconstant)
			condition.rank = -1;
		else if (!info->leakproof || condition.cost >= 10 * cpu_operator_cost)
			condition.rank = (int) info->security_level;
	}
	return condition;
}

static int
compare_conditions(const void *left_pointer, const void *right_pointer)
{
	const Condition *left = left_pointer;
	const Condition *right = right_pointer;

	if (left->rank != right->rank)
		return left->rank - right->rank;
	if (left->cost != right->cost)
		return left->cost < right->cost ? -1 : 1;
	return left->position - right->position;
}

static const char *
rewrite_condition(const Pushdown *pushdown, Expr *clause, Expr **rewritten)
{
	if (!olap_enable_pushdown)
		return "olap.enable_pushdown is off";

	const char *refusal = pushdown_rewrite(pushdown, clause, rewritten);

	/*
	 * The engine's conditions run first. One that overtakes an earlier condition sees rows that
	 * PostgreSQL would have kept from it, so it must neither fail on them nor give them away.
	 */
	if (refusal == NULL && pushdown->local_quals != NIL && contain_leaked_vars((Node *) *rewritten))
		return "it must follow a condition that PostgreSQL tests";
	return refusal;
}

List *
divide_conditions(PlannerInfo *root, Pushdown *pushdown, List *conditions)
{
	int count = list_length(conditions);
	Condition *ordered = palloc(count * sizeof(Condition));
	List *pushed = NIL;

	for (int i = 0; i < count; i++)
		ordered[i] = rank_condition(root, list_nth(conditions, i), i);
	qsort(ordered, count, sizeof(Condition), compare_conditions);

	for (int i = 0; i < count; i++)
	{
		Expr *rewritten = NULL;
		const char *refusal = rewrite_condition(pushdown, ordered[i].clause, &rewritten);

		if (refusal == NULL)
		{
			pushed = lappend(pushed, rewritten);
			continue;
		}
		pushdown_refuse(pushdown, "filter", refusal);
		pushdown->local_quals = lappend(pushdown->local_quals, ordered[i].clause);
		pushdown->blocker = "it follows a filter that PostgreSQL tests";
	}
	return pushed;
}

void
push_filter(PlannerInfo *root, Pushdown *pushdown, List *conditions)
{
	List *pushed = divide_conditions(root, pushdown, conditions);

	if (pushed != NIL)
		pushdown_add_step(pushdown, OLAP_PLAN_FILTER, pushed, list_length(pushed));
}
