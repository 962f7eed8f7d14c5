#include "executor/engine_plan.h"

#include "common/int.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"

#include "executor/aggregate_call.h"
#include "executor/canonical_keys.h"
#include "executor/sides.h"
#include "expression/collation.h"
#include "expression/opaque_order.h"

#define NO_BOUND (-1)

typedef struct Builder
{
	const OlapScan *source;
	const TermColumn *columns;
	OlapTranslator *translator;
	List *wrong_fractions;
	bool shut; /* a one-time filter has failed, so the step that is being built yields no row */
} Builder;

static const OlapExpr constant_false = {
	.kind = OLAP_EXPR_CONSTANT,
	.type = OLAP_BOOL,
	.value = {.integer = 0, .kind = OLAP_VALUE_INTEGER},
};

static const OlapExpr *const only_false[] = {&constant_false};
static const OlapExprList no_row_passes = {.items = only_false, .count = 1};

static const OlapExpr *
translate(const Builder *builder, Expr *expression)
{
	return expression != NULL ? olap_translate(builder->translator, expression) : NULL;
}

/* An exact percentile checks its fraction for each group, the approximate one for each row. */
static void
add_wrong_fraction(Builder *builder, const OlapPlan *group, const OlapAggregate *aggregate,
				   double value)
{
	WrongFraction *wrong = palloc(sizeof(WrongFraction));
	OlapPlan *rows = palloc(sizeof(OlapPlan));

	*rows = (OlapPlan){
		.kind = OLAP_PLAN_FILTER,
		.input = group->input,
		.expressions = {.items = &aggregate->filter, .count = aggregate->filter != NULL ? 1 : 0},
	};
	wrong->value = value;
	wrong->probe = (OlapPlan){
		.kind = OLAP_PLAN_PROJECT,
		.input = aggregate->kind == OLAP_APPROX_PERCENTILE ? rows : group,
		.expressions = {0},
	};
	builder->wrong_fractions = lappend(builder->wrong_fractions, wrong);
}

/* NULLIF(value, value): always NULL, but it raises the value's errors. */
static const OlapExpr *
computed_and_dropped(const OlapExpr *value)
{
	OlapExpr *null_if = palloc(sizeof(OlapExpr));
	const OlapExpr **args = palloc(2 * sizeof(OlapExpr *));

	args[0] = args[1] = value;
	*null_if =
		(OlapExpr){.kind = OLAP_EXPR_NULL_IF, .type = value->type, .args = args, .arg_count = 2};
	return null_if;
}

static void
set_fraction(Builder *builder, const OlapPlan *group, OlapAggregate *aggregate, Expr *expression)
{
	bool isnull;
	Datum datum = olap_evaluate_now(builder->translator, expression, &isnull);

	if (isnull) /* the result is NULL, as it is for no rows */
		aggregate->argument = computed_and_dropped(aggregate->argument);
	else if (DatumGetFloat8(datum) >= 0 && DatumGetFloat8(datum) <= 1)
		aggregate->fraction = DatumGetFloat8(datum);
	else
		add_wrong_fraction(builder, group, aggregate, DatumGetFloat8(datum));
}

/* The cast keeps the integers' order, so the engine may select among them and cast only two. */
static Expr *
strip_integer_cast(Expr *argument)
{
	Oid function = IsA(argument, FuncExpr) ? ((FuncExpr *) argument)->funcid : InvalidOid;

	if (function == F_FLOAT8_INT2 || function == F_FLOAT8_INT4 || function == F_FLOAT8_INT8)
		return linitial(((FuncExpr *) argument)->args);
	return argument;
}

static void
build_aggregate(Builder *builder, const OlapPlan *group, const Aggref *call,
				OlapAggregate *aggregate)
{
	AggregateCall parts;

	if (!recognize_aggregate(call, &parts))
		elog(ERROR, "aggregate %u was pushed down but is unknown", call->aggfnoid);

	bool ordered =
		parts.kind == OLAP_MIN || parts.kind == OLAP_MAX || parts.kind == OLAP_PERCENTILE_DISC;

	*aggregate = (OlapAggregate){
		.kind = parts.kind,
		.argument = translate(builder, parts.kind == OLAP_PERCENTILE_CONT
										   ? strip_integer_cast(parts.argument)
										   : parts.argument),
		.filter = translate(builder, call->aggfilter),
		.yields_sketch = parts.yields_sketch,
		.distinct = call->aggdistinct != NIL,
		.descending =
			call->aggorder != NIL && order_is_descending(parts.argument, linitial(call->aggorder)),
	};

	if (ordered)
		aggregate->collation = olap_value_order(exprType((Node *) parts.argument),
												exprCollation((Node *) parts.argument));
	else if (aggregate->distinct)
		aggregate->argument =
			groupable_value(builder->translator, aggregate->argument, parts.argument);
	if (parts.fraction != NULL && !builder->shut)
		set_fraction(builder, group, aggregate, parts.fraction);
}

static OlapGrouping
build_grouping(Builder *builder, const OlapPlan *group, const PlanStep *step)
{
	OlapAggregate *aggregates = palloc(list_length(step->aggregates) * sizeof(OlapAggregate));
	uint64_t *sets = palloc0(list_length(step->sets) * sizeof(uint64_t));
	OlapExprList keys = olap_translate_list(builder->translator, step->expressions);
	ListCell *cell;
	ListCell *key;

	foreach(cell, step->aggregates)
		build_aggregate(builder, group, lfirst(cell), &aggregates[foreach_current_index(cell)]);
	foreach(cell, step->sets)
	{
		foreach(key, (List *) lfirst(cell))
			sets[foreach_current_index(cell)] |= UINT64CONST(1) << lfirst_int(key);
	}
	return (OlapGrouping){
		.keys = keys,
		.aggregates = aggregates,
		.aggregate_count = list_length(step->aggregates),
		.sets = sets,
		.set_count = list_length(step->sets),
	};
}

static OlapSort
build_sort(const PlanStep *step, int64 bound)
{
	int count = list_length(step->expressions);
	OlapSortKey *keys = palloc(count * sizeof(OlapSortKey));

	for (int i = 0; i < count; i++)
	{
		const Var *column = list_nth_node(Var, step->expressions, i);
		const SortGroupClause *order = list_nth_node(SortGroupClause, step->orders, i);

		keys[i] = (OlapSortKey){
			.column = column->varattno - 1,
			.descending = order_is_descending((const Expr *) column, order),
			.nulls_first = order->nulls_first,
			.collation = olap_collation(column->varcollid),
		};
	}
	return (OlapSort){.keys = keys, .key_count = count, .bound = bound};
}

/*
 * Tests the conditions that read no column, and returns the others. As under PostgreSQL's One-Time
 * Filter, nothing is computed below one that fails.
 */
static List *
test_one_time_filters(Builder *builder, List *conditions)
{
	List *others = NIL;
	ListCell *cell;

	foreach(cell, conditions)
	{
		bool isnull;

		if (contain_var_clause(lfirst(cell)))
			others = lappend(others, lfirst(cell));
		else if (!builder->shut)
			builder->shut =
				!DatumGetBool(olap_evaluate_now(builder->translator, lfirst(cell), &isnull)) ||
				isnull;
	}
	return others;
}

static OlapExprList
translate_filters(const Builder *builder, List *conditions)
{
	return builder->shut ? no_row_passes : olap_translate_filters(builder->translator, conditions);
}

/* For a grouping, whose empty set of keys makes a row even of none. */
static const OlapPlan *
discard_rows(const OlapPlan *input)
{
	OlapPlan *plan = palloc(sizeof(OlapPlan));

	*plan = (OlapPlan){.kind = OLAP_PLAN_FILTER, .input = input, .expressions = no_row_passes};
	return plan;
}

static const OlapJoin *
build_join(const Builder *builder, const PlanStep *step)
{
	OlapJoin *join = palloc(sizeof(OlapJoin));
	const OlapExpr **keys = palloc(list_length(step->expressions) * sizeof(OlapExpr *));

	for (int i = 0; i < list_length(step->expressions); i++)
	{
		Expr *key = list_nth(step->expressions, i);

		keys[i] = translate(builder, key);
		if (join_key_is_canonical(exprType((Node *) key)))
			keys[i] =
				olap_translate_canonical(builder->translator, keys[i], exprType((Node *) key));
	}
	*join = (OlapJoin){
		.kind = step->join.kind,
		.side = builder->shut ? EMPTY_SIDE : list_length(step_list(step->input, OLAP_PLAN_JOIN)),
		.input_columns = step->join.input_columns,
		.keys = {.items = keys, .count = list_length(step->expressions)},
		.side_types = side_engine_types(&step->join),
		.side_width = list_length(step->join.side_types),
		.conditions = translate_filters(builder, step->join.conditions),
	};
	return join;
}

/* `bound` is the number of rows that are wanted from the step. */
static const OlapPlan *
build_step(Builder *builder, const PlanStep *step, int64 bound)
{
	OlapPlan *plan = palloc0(sizeof(OlapPlan));
	List *conditions = NIL;

	if (step->kind == OLAP_PLAN_SCAN || step->kind == OLAP_PLAN_FILTER)
		conditions = test_one_time_filters(builder, step->expressions);

	bool shut_here_or_above = builder->shut;

	plan->kind = step->kind;
	if (step->input != NULL)
		plan->input =
			build_step(builder, step->input, step->kind == OLAP_PLAN_PROJECT ? bound : NO_BOUND);
	switch (step->kind)
	{
		case OLAP_PLAN_SCAN:
			plan->scan = *builder->source;
			plan->scan.filters = builder->shut
									 ? no_row_passes
									 : olap_translate_scan_filters(builder->translator, conditions,
																   builder->columns);
			break;
		case OLAP_PLAN_FILTER:
			plan->expressions = translate_filters(builder, conditions);
			break;
		case OLAP_PLAN_PROJECT:
			plan->expressions = olap_translate_list(builder->translator, step->expressions);
			break;
		case OLAP_PLAN_UNNEST:
			plan->unnest = translate(builder, linitial(step->expressions));
			break;
		case OLAP_PLAN_JOIN:
			if (!shut_here_or_above && join_may_null_input(step->join.kind))
				builder->shut = false;
			plan->join = build_join(builder, step);
			break;
		case OLAP_PLAN_GROUP:
			if (!shut_here_or_above && list_member(step->sets, NIL))
				builder->shut = false;
			plan->grouping = build_grouping(builder, plan, step);

			const OlapPlan *groups = group_by_canonical_keys(builder->translator, plan, step);

			return builder->shut ? discard_rows(groups) : groups;
		case OLAP_PLAN_SORT:
			plan->sort = build_sort(step, bound);
			return sort_by_canonical_keys(builder->translator, plan, step);
		case OLAP_PLAN_LIMIT:
			elog(ERROR, "a limit was pushed down below the root");
			break;
		case OLAP_PLAN_SAMPLE:
			elog(ERROR, "a sample was pushed down");
	}
	return plan;
}

/* The value of an OFFSET or a LIMIT; `absent` stands for a missing or NULL one. */
static int64
evaluate_row_count(const Builder *builder, Expr *expression, int64 absent, const char *clause,
				   int sqlstate)
{
	bool isnull = true;
	Datum datum =
		expression != NULL ? olap_evaluate_now(builder->translator, expression, &isnull) : 0;

	if (isnull)
		return absent;
	if (DatumGetInt64(datum) < 0)
		ereport(ERROR, (errcode(sqlstate), errmsg("%s must not be negative", clause)));
	return DatumGetInt64(datum);
}

static const OlapPlan *
build_limit(Builder *builder, const PlanStep *step)
{
	int64 offset = evaluate_row_count(builder, linitial(step->expressions), 0, "OFFSET",
									  ERRCODE_INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE);
	int64 count = evaluate_row_count(builder, lsecond(step->expressions), NO_BOUND, "LIMIT",
									 ERRCODE_INVALID_ROW_COUNT_IN_LIMIT_CLAUSE);
	int64 bound;

	if (count == 0)
		return NULL;
	if (count == NO_BOUND || pg_add_s64_overflow(offset, count, &bound))
		bound = count = NO_BOUND;

	OlapPlan *plan = palloc(sizeof(OlapPlan));

	*plan = (OlapPlan){
		.kind = OLAP_PLAN_LIMIT,
		.input = build_step(builder, step->input, bound),
		.limit = {.offset = offset, .count = count},
	};
	return plan;
}

EnginePlan
build_engine_plan(const PlanStep *root, const OlapScan *source, const TermColumn *columns,
				  OlapTranslator *translator)
{
	Builder builder = {.source = source, .columns = columns, .translator = translator};
	const OlapPlan *plan = root->kind == OLAP_PLAN_LIMIT ? build_limit(&builder, root)
														 : build_step(&builder, root, NO_BOUND);

	return (EnginePlan){.root = plan, .wrong_fractions = builder.wrong_fractions};
}
