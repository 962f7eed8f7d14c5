#include "planner/join_step.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/selfuncs.h"

#include "bridge/codec.h"
#include "planner/cost.h"
#include "planner/filter.h"
#include "planner/join_key.h"

/* A join's clauses, by what becomes of them. */
typedef struct JoinClauses
{
	List *input_keys; /* rewritten */
	List *side_keys;
	List *operators;
	List *conditions; /* these and the next: RestrictInfos */
	List *filters;    /* of the joined rows, among them those that an outer join adds */
} JoinClauses;

static bool
is_outer(OlapJoinKind kind)
{
	return join_may_null_input(kind) || kind == OLAP_JOIN_LEFT || kind == OLAP_JOIN_ANTI;
}

/* A placeholder must go NULL with its row, so it cannot be computed after such a join. */
static const char *
compute_placeholders(Pushdown *pushdown, const RelOptInfo *input)
{
	List *missing = NIL;
	ListCell *cell;

	foreach(cell, input->reltarget->exprs)
	{
		if (IsA(lfirst(cell), PlaceHolderVar) && pushdown_find_column(pushdown, lfirst(cell)) < 0)
			missing = lappend(missing, lfirst(cell));
	}
	return missing == NIL
			   ? NULL
			   : pushdown_project(pushdown, list_concat_copy(pushdown->columns, missing));
}

static bool
add_key(const Pushdown *pushdown, const JoinRequest *request, const RestrictInfo *info,
		JoinClauses *clauses)
{
	JoinKey key;

	if (!info->can_join)
		return false;

	bool input_is_left = bms_is_subset(info->left_relids, request->input->relids);

	if (!bms_is_subset(input_is_left ? info->right_relids : info->left_relids,
					   request->side->relids) ||
		!bms_is_subset(input_is_left ? info->left_relids : info->right_relids,
					   request->input->relids) ||
		!recognize_join_key((OpExpr *) info->clause, input_is_left, &key) ||
		pushdown_rewrite(pushdown, key.input, &key.input) != NULL)
		return false;
	clauses->input_keys = lappend(clauses->input_keys, key.input);
	clauses->side_keys = lappend(clauses->side_keys, key.side);
	clauses->operators = lappend_oid(clauses->operators, ((OpExpr *) info->clause)->opno);
	return true;
}

static JoinClauses
sort_clauses(const Pushdown *pushdown, const JoinRequest *request)
{
	JoinClauses clauses = {0};
	ListCell *cell;

	foreach(cell, request->clauses)
	{
		RestrictInfo *info = lfirst_node(RestrictInfo, cell);

		if (info->pseudoconstant ||
			(is_outer(request->kind) && RINFO_IS_PUSHED_DOWN(info, request->result->relids)))
			clauses.filters = lappend(clauses.filters, info);
		else if (!add_key(pushdown, request, info, &clauses))
			clauses.conditions = lappend(clauses.conditions, info);
	}
	return clauses;
}

/* The side's columns that the join's clauses or anything above it reads. */
static const char *
find_side_columns(const Pushdown *pushdown, const JoinRequest *request, const JoinClauses *clauses,
				  List **columns)
{
	List *offered = request->side->reltarget->exprs;
	List *readers = list_copy(request->result->reltarget->exprs);
	Pushdown both = {.columns = list_concat_copy(pushdown->columns, offered)};
	List *inputs;
	ListCell *cell;

	foreach(cell, list_concat_copy(clauses->conditions, clauses->filters))
		readers = lappend(readers, lfirst_node(RestrictInfo, cell)->clause);

	const char *refusal = pushdown_find_inputs(&both, readers, &inputs);

	*columns = NIL;
	foreach(cell, inputs)
	{
		if (!list_member_ptr(offered, lfirst(cell)))
			continue;
		if (!codec_supports(exprType(lfirst(cell))))
			return "its other side has a value of a pseudo-type or an internal type";
		*columns = lappend(*columns, lfirst(cell));
	}
	return refusal;
}

/* The attribute of the table that a key is, if the engine can filter the scan by it; or 0. */
static int
scanned_attribute(const PlanStep *step, const Node *key)
{
	int column = IsA(key, Var) ? ((const Var *) key)->varattno - 1 : -1;

	if (column < 0)
		return 0;
	switch (step->kind)
	{
		case OLAP_PLAN_SCAN:
			return list_nth_int(step->attributes, column);
		case OLAP_PLAN_FILTER:
			return scanned_attribute(step->input, key);
		case OLAP_PLAN_JOIN:
			return column < step->join.input_columns ? scanned_attribute(step->input, key) : 0;
		case OLAP_PLAN_PROJECT:
		case OLAP_PLAN_GROUP:
			return column < list_length(step->expressions)
					   ? scanned_attribute(step->input, list_nth(step->expressions, column))
					   : 0;
		default:
			return 0;
	}
}

/* A few keys become a filter of the scan, which makes all the steps so far cheaper. */
static void
discount_key_filter(PlannerInfo *root, Pushdown *pushdown, const JoinRequest *request, List *keys)
{
	ListCell *cell;

	if (request->kind == OLAP_JOIN_LEFT || request->kind == OLAP_JOIN_FULL ||
		request->kind == OLAP_JOIN_ANTI)
		return;
	foreach(cell, keys)
	{
		int attribute = scanned_attribute(pushdown->step, lfirst(cell));

		if (attribute == 0)
			continue;

		Node *column = list_nth(pushdown->columns, lfirst_node(Var, cell)->varattno - 1);

		cost_key_filter(pushdown, request->side_path->rows,
						estimate_num_groups(root, list_make1(column), pushdown->rows, NULL, NULL),
						bms_is_member(attribute, pushdown->searchable));
		return;
	}
}

static String *
column_label(PlannerInfo *root, const Node *column)
{
	const Var *var = (const Var *) column;

	return makeString(
		IsA(column, Var) && var->varattno > 0
			? get_rte_attribute_name(planner_rt_fetch(var->varno, root), var->varattno)
			: "value");
}

static void
add_side(PlannerInfo *root, Pushdown *pushdown, const JoinRequest *request, List *keys,
		 List *columns)
{
	JoinStep *join = &pushdown->step->join;
	PathTarget *target = create_empty_pathtarget();
	ListCell *cell;

	foreach(cell, list_concat_copy(keys, columns))
	{
		add_column_to_pathtarget(target, lfirst(cell), 0);
		join->side_types = lappend_oid(join->side_types, exprType(lfirst(cell)));
		join->side_names = lappend(join->side_names, column_label(root, lfirst(cell)));
	}

	Path *path = (Path *) create_projection_path(root, request->side, request->side_path,
												 set_pathtarget_cost_width(root, target));

	pushdown->sides = lappend(list_copy(pushdown->sides), path);
	pushdown->columns = list_concat_copy(pushdown->columns, columns);
	cost_join(pushdown, path->total_cost, path->rows, target->width);
}

/* Only an inner join's conditions may be left to PostgreSQL, which tests them on its result. */
static const char *
add_conditions(PlannerInfo *root, Pushdown *pushdown, const JoinRequest *request, List *conditions)
{
	JoinStep *join = &pushdown->step->join;
	double pairs = join->operators != NIL ? Max(request->result->rows, pushdown->rows)
										  : pushdown->rows * request->side_path->rows;

	join->conditions = divide_conditions(root, pushdown, conditions);
	pushdown->engine_cost += cost_in_engine(pairs, 1 + 2 * list_length(join->conditions));
	if (pushdown->local_quals == NIL)
		return NULL;
	return request->kind == OLAP_JOIN_INNER && join->operators != NIL
			   ? NULL
			   : "it has a condition that PostgreSQL tests";
}

const char *
push_join_step(PlannerInfo *root, Pushdown *pushdown, const JoinRequest *request)
{
	const char *refusal =
		join_may_null_input(request->kind) ? compute_placeholders(pushdown, request->input) : NULL;

	if (refusal != NULL)
		return refusal;
	if (request->side_path == NULL || request->side_path->param_info != NULL)
		return "its other side is lateral";

	JoinClauses clauses = sort_clauses(pushdown, request);
	List *columns;

	if ((refusal = find_side_columns(pushdown, request, &clauses, &columns)) != NULL)
		return refusal;
	discount_key_filter(root, pushdown, request, clauses.input_keys);
	pushdown_add_step(pushdown, OLAP_PLAN_JOIN, clauses.input_keys, 0)->join = (JoinStep){
		.kind = request->kind,
		.input_columns = list_length(pushdown->columns),
		.operators = clauses.operators,
	};
	add_side(root, pushdown, request, clauses.side_keys, columns);
	if ((refusal = add_conditions(root, pushdown, request, clauses.conditions)) != NULL)
		return refusal;
	push_filter(root, pushdown, clauses.filters);
	return NULL;
}
