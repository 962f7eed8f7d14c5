#include "planner/split.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"

#include "executor/aggregate_call.h"
#include "planner/calls.h"

/* The call that is being split. */
typedef struct Whole
{
	Split *split;
	const Aggref *call;
	AggregateCall form;
} Whole;

static Expr *
add_part(const Whole *whole, Aggref *part)
{
	part->aggfilter = whole->call->aggfilter;
	part->aggno = part->aggtransno = -1;
	whole->split->parts = list_append_unique(whole->split->parts, part);
	return (Expr *) part;
}

/* The call itself, or another aggregate of the same arguments. */
static Expr *
add_call_as_part(const Whole *whole, Oid function, Oid type)
{
	Aggref *part = copyObject(unconstify(Aggref *, whole->call));

	part->aggfnoid = function;
	part->aggtype = type;
	part->aggdistinct = NIL;
	return add_part(whole, part);
}

static Expr *
add_new_part(const Whole *whole, Oid function, Expr *argument)
{
	return add_part(whole, (Aggref *) make_aggregate_call(function, list_make1(argument)));
}

static Oid
sum_function(Expr *number)
{
	switch (getBaseType(exprType((Node *) number)))
	{
		case INT2OID:
			return F_SUM_INT2;
		case INT4OID:
			return F_SUM_INT4;
		case INT8OID:
			return F_SUM_INT8;
		case FLOAT4OID:
			return F_SUM_FLOAT4;
		case FLOAT8OID:
			return F_SUM_FLOAT8;
		default:
			return F_SUM_NUMERIC;
	}
}

static Expr *
add_up(Expr *part)
{
	return make_aggregate_call(sum_function(part), list_make1(part));
}

static Expr *
total_sum(const Whole *whole, Expr *number)
{
	return add_up(add_new_part(whole, sum_function(number), number));
}

static Expr *
total_count(const Whole *whole)
{
	return add_up(add_new_part(whole, F_COUNT_ANY, whole->form.argument));
}

static Expr *
float_or_zero(Expr *part)
{
	return make_coalesce(part, make_cast(make_bigint(0), FLOAT8OID));
}

/* Merges the states that PostgreSQL's own aggregate would have, and ends as that does. */
static Expr *
merge_float_moments(const Whole *whole)
{
	static const Oid last_steps[] = {
		[OLAP_AVG] = F_FLOAT8_AVG,
		[OLAP_VAR_POP] = F_FLOAT8_VAR_POP,
		[OLAP_VAR_SAMP] = F_FLOAT8_VAR_SAMP,
		[OLAP_STDDEV_POP] = F_FLOAT8_STDDEV_POP,
		[OLAP_STDDEV_SAMP] = F_FLOAT8_STDDEV_SAMP,
	};
	Expr *value = make_cast(whole->form.argument, FLOAT8OID);
	Expr *count = make_cast(add_new_part(whole, F_COUNT_ANY, whole->form.argument), FLOAT8OID);
	Expr *sum = float_or_zero(add_new_part(whole, F_SUM_FLOAT8, value));
	Expr *zero = make_cast(make_bigint(0), FLOAT8OID);
	Expr *deviations = make_operation("*", sum, zero); /* NaN beside an infinite sum */
	ArrayExpr *state = makeNode(ArrayExpr);

	/* An average needs no deviations, but fails if they overflow: it is computed for that error. */
	if (whole->form.kind == OLAP_AVG)
		add_call_as_part(whole, whole->call->aggfnoid, FLOAT8OID);
	else
		deviations =
			make_operation("*", count, float_or_zero(add_new_part(whole, F_VAR_POP_FLOAT8, value)));
	state->array_typeid = FLOAT8ARRAYOID;
	state->element_typeid = FLOAT8OID;
	/* PostgreSQL's sum starts from zero, so it is never -0. */
	state->elements = list_make3(count, make_operation("+", sum, zero), deviations);
	state->location = -1;

	Oid merge = find_olap_function("merge_moments", list_make1_oid(FLOAT8ARRAYOID));

	return make_call(last_steps[whole->form.kind],
					 list_make1(make_aggregate_call(merge, list_make1(state))));
}

static Expr *
merge_exact_variance(const Whole *whole)
{
	OlapAggregateKind kind = whole->form.kind;
	Expr *value = whole->form.argument;
	bool is_small = sum_function(value) == F_SUM_INT2 || sum_function(value) == F_SUM_INT4;
	Expr *wide = make_cast(value, is_small ? INT8OID : NUMERICOID);
	List *types = list_make5_oid(INT8OID, NUMERICOID, NUMERICOID, BOOLOID, BOOLOID);

	return make_call(
		find_olap_function("variance_of_sums", types),
		list_make5(make_cast(total_count(whole), INT8OID), total_sum(whole, value),
				   total_sum(whole, make_operation("*", wide, wide)),
				   makeBoolConst(kind == OLAP_VAR_SAMP || kind == OLAP_STDDEV_SAMP, false),
				   makeBoolConst(kind == OLAP_STDDEV_POP || kind == OLAP_STDDEV_SAMP, false)));
}

static Expr *
merge_distinct_sketches(const Whole *whole)
{
	Oid sketch = find_olap_function("distinct_sketch", list_make1_oid(ANYELEMENTOID));

	return make_aggregate_call(
		find_olap_function("merge_distinct_sketches", list_make1_oid(BYTEAOID)),
		list_make1(add_call_as_part(whole, sketch, BYTEAOID)));
}

static Expr *
merge_percentile_sketches(const Whole *whole)
{
	if (contain_var_clause((Node *) whole->form.fraction) || whole->call->aggdistinct != NIL)
		return NULL;

	Oid sketch = find_olap_function("percentile_sketch", list_make2_oid(FLOAT8OID, FLOAT8OID));

	return make_aggregate_call(
		find_olap_function("merge_percentile_sketches", list_make2_oid(BYTEAOID, FLOAT8OID)),
		list_make2(add_call_as_part(whole, sketch, BYTEAOID), whole->form.fraction));
}

/* Like min, bool_or and the sum of floats, whose state is their result and merges as a value does.
 */
static bool
merges_its_own_results(Oid function)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function));
	Form_pg_aggregate aggregate = (Form_pg_aggregate) GETSTRUCT(tuple);
	bool merges = aggregate->aggtransfn == aggregate->aggcombinefn &&
				  !OidIsValid(aggregate->aggfinalfn) && func_strict(aggregate->aggtransfn) &&
				  heap_attisnull(tuple, Anum_pg_aggregate_agginitval, NULL);

	ReleaseSysCache(tuple);
	return merges;
}

/* The call on another argument, for all rows. */
static Expr *
call_on(const Whole *whole, Expr *argument)
{
	Aggref *copy = copyObject(unconstify(Aggref *, whole->call));

	linitial_node(TargetEntry, copy->args)->expr = argument;
	copy->aggfilter = NULL;
#if PG_VERSION_NUM >= 160000
	copy->aggpresorted = false; /* only PostgreSQL's own paths sort their rows for it */
#endif
	return (Expr *) copy;
}

/* NULL where the filter fails, which all of the engine's aggregates ignore. */
static Expr *
filtered_argument(const Whole *whole)
{
	Node *value = (Node *) whole->form.argument;

	if (whole->call->aggfilter == NULL)
		return whole->form.argument;
	return make_choice(
		whole->call->aggfilter, whole->form.argument,
		(Expr *) makeNullConst(exprType(value), exprTypmod(value), exprCollation(value)));
}

/* Each partition yields its distinct values, and the merge removes those that they share. */
static Expr *
merge_distinct_values(const Whole *whole)
{
	Split *split = whole->split;
	Expr *key = filtered_argument(whole);

	if (!list_member(split->extra_keys, key))
	{
		split->extra_keys = lappend(split->extra_keys, key);
		split->extra_clauses =
			lappend(split->extra_clauses, copyObject(linitial(whole->call->aggdistinct)));
	}
	return call_on(whole, key);
}

static Expr *
merge_numbers(const Whole *whole)
{
	const Aggref *call = whole->call;

	if (whole->form.kind == OLAP_COUNT || whole->form.kind == OLAP_SUM)
	{
		Expr *total = make_cast(add_up(add_call_as_part(whole, call->aggfnoid, call->aggtype)),
								call->aggtype);

		return whole->form.kind == OLAP_COUNT ? make_coalesce(total, make_bigint(0)) : total;
	}
	if (call->aggtype == FLOAT8OID)
		return merge_float_moments(whole);
	if (whole->form.kind == OLAP_AVG)
		return make_operation("/", total_sum(whole, whole->form.argument), total_count(whole));
	return merge_exact_variance(whole);
}

/* NULL if the call needs all of a group's rows in one place. */
static Expr *
merge_call(Whole *whole)
{
	const Aggref *call = whole->call;

	if (call->aggorder != NIL)
		return NULL;
	if (call->aggdistinct == NIL && merges_its_own_results(call->aggfnoid))
		return call_on(whole, add_call_as_part(whole, call->aggfnoid, call->aggtype));
	if (!recognize_aggregate(call, &whole->form) || whole->form.yields_sketch)
		return NULL;
	if (whole->form.kind == OLAP_APPROX_PERCENTILE)
		return merge_percentile_sketches(whole);
	if (whole->form.kind == OLAP_APPROX_COUNT_DISTINCT)
		return merge_distinct_sketches(whole);
	return call->aggdistinct != NIL ? merge_distinct_values(whole) : merge_numbers(whole);
}

static Node *
replace_aggregates(Node *node, Split *split)
{
	if (node == NULL || !IsA(node, Aggref))
		return expression_tree_mutator(node, replace_aggregates, split);

	Whole whole = {.split = split, .call = (Aggref *) node};
	Expr *merged = merge_call(&whole);

	if (merged != NULL)
		return (Node *) merged;
	split->refusal = psprintf(
		"%s%s needs the rows of several partitions at once", format_procedure(whole.call->aggfnoid),
		whole.call->aggkind == AGGKIND_NORMAL && whole.call->aggorder != NIL ? " with ORDER BY"
																			 : "");
	return node;
}

List *
split_aggregates(Split *split, List *expressions)
{
	return (List *) replace_aggregates((Node *) expressions, split);
}
