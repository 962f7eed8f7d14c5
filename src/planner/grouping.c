#include "planner/grouping.h"

#include "catalog/pg_operator_d.h"
#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"

#include "planner/aggregate.h"
#include "planner/comparison.h"
#include "planner/early_grouping.h"
#include "planner/filter.h"
#include "planner/percentile_array.h"
#include "planner/unnest.h"

/* A grouping as the query spells it. */
typedef struct Grouping
{
	List *keys;
	List *references; /* each key's tleSortGroupRef */
	List *sets;       /* lists of such references; NIL for a plain GROUP BY */
	List *aggregates;
	List *derived; /* GROUPING() calls and arrays of percentiles: computed from the groups */
} Grouping;

static int
position_of_reference(const Grouping *grouping, int reference)
{
	int position = 0;

	while (list_nth_int(grouping->references, position) != reference)
		position++;
	return position;
}

static Expr *
make_integer_constant(int32 value)
{
	return (Expr *) makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(value), false,
							  true);
}

/* From version 16 on, PostgreSQL computes such a key only for the groups that it returns. */
static bool
is_computed_last(Node *key)
{
	return PG_VERSION_NUM >= 160000 && !contain_var_clause(key) &&
		   !contain_volatile_functions(key) && !contain_agg_clause(key) &&
		   !contain_window_function(key) && !expression_returns_set(key);
}

static const char *
collect_keys(Grouping *grouping, List *clauses, List *target_list)
{
	ListCell *cell;

	foreach(cell, clauses)
	{
		SortGroupClause *clause = lfirst(cell);
		Node *key = get_sortgroupclause_expr(clause, target_list);

		if (grouping->sets == NIL && (IsA(key, Const) || is_computed_last(key)))
			key = (Node *) make_integer_constant(0);
		/* setrefs.c finds our columns by their expressions, so it could not tell these apart. */
		if (IsA(key, Const) || list_member(grouping->keys, key))
		{
			if (grouping->sets != NIL)
				return "a key of its grouping sets is constant or repeated";
			if (grouping->keys != NIL || lnext(clauses, cell) != NULL)
				continue;
		}

		const char *refusal = IsA(key, Const) ? NULL : equality_refusal((Expr *) key, clause);

		if (refusal != NULL)
			return refusal;
		grouping->keys = lappend(grouping->keys, key);
		grouping->references = lappend_int(grouping->references, (int) clause->tleSortGroupRef);
	}
	if (list_length(grouping->keys) > OLAP_MAX_GROUP_KEYS)
		return psprintf("it has more than %d keys", OLAP_MAX_GROUP_KEYS);
	if (list_length(grouping->sets) > OLAP_MAX_GROUPING_SETS)
		return psprintf("it has more than %d grouping sets", OLAP_MAX_GROUPING_SETS);
	return NULL;
}

static void
add_derived(Grouping *grouping, Node *call, List *aggregates)
{
	if (list_member(grouping->derived, call))
		return;
	grouping->derived = lappend(grouping->derived, call);
	grouping->aggregates = list_concat_unique(grouping->aggregates, aggregates);
}

static bool
collect_aggregates(Node *node, Grouping *grouping)
{
	if (node == NULL)
		return false;
	if (!IsA(node, Aggref) && !IsA(node, GroupingFunc))
		return expression_tree_walker(node, collect_aggregates, grouping);

	List *parts = IsA(node, Aggref) ? split_percentiles((Aggref *) node) : NIL;

	if (IsA(node, GroupingFunc) || parts != NIL)
		add_derived(grouping, node, parts);
	else
		grouping->aggregates = list_append_unique(grouping->aggregates, node);
	return false;
}

/*
 * A column that is selected though no key has it depends on a primary key among the keys, so
 * grouping by it too makes no other groups.
 */
static bool
add_dependent_keys(Node *node, Grouping *grouping)
{
	if (node == NULL || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
		list_member(grouping->keys, node))
		return false;
	if (!IsA(node, Var))
		return expression_tree_walker(node, add_dependent_keys, grouping);
	if (is_groupable(node) && list_length(grouping->keys) < OLAP_MAX_GROUP_KEYS)
	{
		grouping->keys = lappend(grouping->keys, node);
		grouping->references = lappend_int(grouping->references, -list_length(grouping->keys));
	}
	return false;
}

/* The sets as PlanStep has them. */
static List *
sets_by_position(const Grouping *grouping)
{
	List *sets = NIL;
	ListCell *set;
	ListCell *member;

	foreach(set, grouping->sets != NIL ? grouping->sets : list_make1(grouping->references))
	{
		List *positions = NIL;

		foreach(member, (List *) lfirst(set))
			positions = lappend_int(positions, position_of_reference(grouping, lfirst_int(member)));
		sets = lappend(sets, positions);
	}
	return sets;
}

/* GROUPING(...) as a CASE over the number of the row's grouping set. */
static Expr *
grouping_call_from_set(const Grouping *grouping, const GroupingFunc *call, Expr *set_number)
{
	CaseExpr *choice = makeNode(CaseExpr);
	ListCell *set;
	ListCell *argument;

	choice->casetype = INT4OID;
	choice->defresult = make_integer_constant(0);
	choice->location = -1;
	foreach(set, grouping->sets)
	{
		int32 absent = 0;

		foreach(argument, call->refs)
			absent = absent * 2 + (list_member_int(lfirst(set), lfirst_int(argument)) ? 0 : 1);
		if (absent == 0)
			continue;

		CaseWhen *branch = makeNode(CaseWhen);

		branch->expr = make_opclause(Int4EqualOperator, BOOLOID, false, set_number,
									 make_integer_constant(foreach_current_index(set)), InvalidOid,
									 InvalidOid);
		set_opfuncid((OpExpr *) branch->expr);
		branch->result = make_integer_constant(absent);
		branch->location = -1;
		choice->args = lappend(choice->args, branch);
	}
	return choice->args != NIL ? (Expr *) choice : choice->defresult;
}

static const char *
project_derived(Pushdown *pushdown, const Grouping *grouping)
{
	List *projected = NIL;
	ListCell *cell;

	foreach(cell, pushdown->columns)
		projected =
			lappend(projected, make_input_column(foreach_current_index(cell), lfirst(cell)));

	Expr *set_number = (Expr *) make_input_column(list_length(projected), make_integer_constant(0));

	foreach(cell, grouping->derived)
	{
		Expr *call = lfirst(cell);
		const char *refusal = NULL;

		if (IsA(call, GroupingFunc))
			call = grouping_call_from_set(grouping, (GroupingFunc *) call, set_number);
		else
			refusal = pushdown_rewrite(pushdown, assemble_percentiles((Aggref *) call), &call);
		if (refusal != NULL)
			return refusal;
		projected = lappend(projected, call);
	}
	pushdown_add_step(pushdown, OLAP_PLAN_PROJECT, projected, list_length(grouping->derived));
	pushdown->columns = list_concat_copy(pushdown->columns, grouping->derived);
	return NULL;
}

static const char *
add_group_step(PlannerInfo *root, Pushdown *pushdown, const Grouping *grouping, double groups)
{
	const char *refusal = push_set_calls(pushdown, grouping->keys);
	List *keys = NIL;
	List *aggregates = NIL;
	ListCell *cell;

	foreach(cell, grouping->keys)
	{
		Expr *key = NULL;

		if (refusal == NULL)
			refusal = pushdown_rewrite(pushdown, lfirst(cell), &key);
		keys = lappend(keys, key);
	}
	foreach(cell, grouping->aggregates)
	{
		Aggref *aggregate = NULL;

		if (refusal == NULL)
			refusal = rewrite_aggregate(pushdown, lfirst(cell), &aggregate);
		aggregates = lappend(aggregates, aggregate);
	}
	if (refusal != NULL)
		return refusal;

	const Pushdown input = *pushdown;
	List *sets = sets_by_position(grouping);
	PlanStep *step =
		pushdown_add_step(pushdown, OLAP_PLAN_GROUP, keys,
						  (list_length(keys) + list_length(aggregates)) * list_length(sets));

	step->aggregates = aggregates;
	step->sets = sets;
	group_before_joins(root, pushdown, &input);
	pushdown->rows = groups;
	pushdown->columns = list_concat_copy(grouping->keys, grouping->aggregates);
	return grouping->derived != NIL ? project_derived(pushdown, grouping) : NULL;
}

const char *
push_grouping(PlannerInfo *root, Pushdown *pushdown, const PathTarget *target,
			  const GroupPathExtraData *clauses, double groups)
{
	Grouping grouping = {.sets = root->parse->groupingSets};
	List *having = (List *) clauses->havingQual;
	List *readers = list_concat_copy(target->exprs, having);
	List *inputs;
	const char *refusal = collect_keys(&grouping, root->parse->groupClause, clauses->targetList);

	collect_aggregates((Node *) readers, &grouping);
	if (pushdown->sides != NIL && grouping.sets == NIL && grouping.keys != NIL)
		add_dependent_keys((Node *) readers, &grouping);
	if (refusal == NULL)
		refusal = add_group_step(root, pushdown, &grouping, groups);
	if (refusal == NULL)
		refusal = pushdown_find_inputs(pushdown, readers, &inputs);
	if (refusal == NULL)
		push_filter(root, pushdown, having);
	return refusal;
}

const char *
push_distinct(PlannerInfo *root, Pushdown *pushdown, double groups)
{
	Grouping grouping = {0};
	List *inputs;

	if (root->parse->hasDistinctOn)
		return "DISTINCT ON picks rows by their order";

	const char *refusal =
		collect_keys(&grouping, root->parse->distinctClause, root->processed_tlist);

	if (refusal == NULL)
		refusal = add_group_step(root, pushdown, &grouping, groups);
	if (refusal == NULL && pushdown_find_inputs(pushdown, root->processed_tlist, &inputs) != NULL)
		return "DISTINCT follows a GROUP BY whose keys are not all selected";
	return refusal;
}
