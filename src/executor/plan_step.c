#include "executor/plan_step.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/typcache.h"

/* Positions in an encoded PlanStep. */
enum
{
	STEP_KIND,
	STEP_INPUT,
	STEP_EXPRESSIONS,
	STEP_RELATION,
	STEP_ATTRIBUTES,
	STEP_AGGREGATES,
	STEP_SETS,
	STEP_ORDERS,
	STEP_JOIN,
};

enum
{
	JOIN_STEP_KIND,
	JOIN_STEP_INPUT_COLUMNS,
	JOIN_STEP_OPERATORS,
	JOIN_STEP_CONDITIONS,
	JOIN_STEP_SIDE_TYPES,
	JOIN_STEP_SIDE_NAMES,
	JOIN_STEP_SUBPLAN,
};

PlanStep *
make_step(OlapPlanKind kind, PlanStep *input, List *expressions)
{
	PlanStep *step = palloc(sizeof(PlanStep));

	*step = (PlanStep){.kind = kind, .input = input, .expressions = expressions};
	return step;
}

Var *
make_input_column(int position, Expr *model)
{
	return makeVar(1, (AttrNumber) (position + 1), exprType((Node *) model),
				   exprTypmod((Node *) model), exprCollation((Node *) model), 0);
}

const PlanStep *
step_find(const PlanStep *root, OlapPlanKind kind)
{
	while (root != NULL && root->kind != kind)
		root = root->input;
	return root;
}

List *
step_list(const PlanStep *root, OlapPlanKind kind)
{
	List *steps = NIL;

	for (; (root = step_find(root, kind)) != NULL; root = root->input)
		steps = lcons(unconstify(PlanStep *, root), steps);
	return steps;
}

Node *
step_expressions(const PlanStep *step)
{
	return (Node *) list_make3(step->expressions, step->aggregates, step->join.conditions);
}

static List *
encode_join(const JoinStep *join)
{
	return list_concat(list_make4(makeInteger(join->kind), makeInteger(join->input_columns),
								  join->operators, join->conditions),
					   list_make3(join->side_types, join->side_names, join->subplan));
}

static JoinStep
decode_join(List *encoded)
{
	return (JoinStep){
		.kind = intVal(list_nth(encoded, JOIN_STEP_KIND)),
		.input_columns = intVal(list_nth(encoded, JOIN_STEP_INPUT_COLUMNS)),
		.operators = list_nth(encoded, JOIN_STEP_OPERATORS),
		.conditions = list_nth(encoded, JOIN_STEP_CONDITIONS),
		.side_types = list_nth(encoded, JOIN_STEP_SIDE_TYPES),
		.side_names = list_nth(encoded, JOIN_STEP_SIDE_NAMES),
		.subplan = list_nth(encoded, JOIN_STEP_SUBPLAN),
	};
}

static List *
encode_step(const PlanStep *step)
{
	if (step == NULL)
		return NIL;

	List *head = list_make4(makeInteger(step->kind), encode_step(step->input), step->expressions,
							list_make1_oid(step->relation));

	return list_concat(head,
					   list_make5(step->attributes, step->aggregates, step->sets, step->orders,
								  step->kind == OLAP_PLAN_JOIN ? encode_join(&step->join) : NIL));
}

static PlanStep *
decode_step(List *encoded)
{
	if (encoded == NIL)
		return NULL;

	PlanStep *step =
		make_step(intVal(list_nth(encoded, STEP_KIND)), decode_step(list_nth(encoded, STEP_INPUT)),
				  list_nth(encoded, STEP_EXPRESSIONS));

	step->relation = linitial_oid((List *) list_nth(encoded, STEP_RELATION));
	step->attributes = list_nth(encoded, STEP_ATTRIBUTES);
	step->aggregates = list_nth(encoded, STEP_AGGREGATES);
	step->sets = list_nth(encoded, STEP_SETS);
	step->orders = list_nth(encoded, STEP_ORDERS);
	if (step->kind == OLAP_PLAN_JOIN)
		step->join = decode_join(list_nth(encoded, STEP_JOIN));
	return step;
}

List *
pushed_plan_encode(const PushedPlan *plan)
{
	return list_make4(encode_step(plan->root), plan->slot_attributes, plan->refusals,
					  makeBoolean(plan->may_read_hidden_rows));
}

PushedPlan
pushed_plan_decode(List *encoded)
{
	return (PushedPlan){
		.root = decode_step(linitial(encoded)),
		.slot_attributes = lsecond(encoded),
		.refusals = lthird(encoded),
		.may_read_hidden_rows = boolVal(lfourth(encoded)),
	};
}

bool
order_is_descending(const Expr *key, const SortGroupClause *order)
{
	return order->sortop ==
		   lookup_type_cache(exprType((const Node *) key), TYPECACHE_GT_OPR)->gt_opr;
}
