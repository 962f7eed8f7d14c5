/* Lists of conditions, and the bounds on time columns that they imply. */
#include "postgres.h"

#include "utils/date.h"
#include "utils/timestamp.h"

#include "expression/comparison.h"
#include "expression/time_operation.h"

/* More than a bucket's value, or a constant's reading, can move with the offsets. */
#define OFFSET_DISTANCE (32 * USECS_PER_DAY)

static int64
largest_offset(const pg_tz *zone, Timestamp time, int64 span)
{
	OffsetRange offsets = zone_offsets_near(zone, time, span + OFFSET_DISTANCE);

	return Max(-offsets.min, offsets.max);
}

/* For the likes of date_trunc('day', column) >= constant. The bounds may be loose. */
static List *
implied_bounds(OlapTranslator *translator, Node *condition)
{
	Comparison comparison;
	Bucket bucket;
	Datum constant;
	int overflow;

	if (!recognize_comparison(condition, &comparison) ||
		!recognize_bucket(comparison.left, &bucket) || bucket.span == 0 || !IsA(bucket.time, Var) ||
		!constant_datum(comparison.right, &constant) || comparison.kind == OLAP_NOT_EQUAL)
		return NIL;

	OlapType constant_type = engine_type_of(comparison.right);
	Timestamp time = constant_type == OLAP_DATE
						 ? date2timestamp_opt_overflow(DatumGetDateADT(constant), &overflow)
						 : DatumGetTimestamp(constant);

	if (!is_ordinary_time(time))
		return NIL;

	OlapExpr *column = translate_node(translator, bucket.time);
	int64 slack = bucket.zone == NULL ? 0 : 2 * largest_offset(bucket.zone, time, bucket.span);
	List *bounds = NIL;

	if ((constant_type == OLAP_TIMESTAMPTZ) !=
		(engine_type_of(comparison.left) == OLAP_TIMESTAMPTZ))
		slack += largest_offset(session_timezone, time, bucket.span);
	if (comparison.kind != OLAP_LESS && comparison.kind != OLAP_LESS_EQUAL)
		bounds = lappend(bounds, build_comparison(OLAP_GREATER_EQUAL, column,
												  build_integer(column->type, time - slack)));
	if (comparison.kind != OLAP_GREATER && comparison.kind != OLAP_GREATER_EQUAL)
		bounds = lappend(bounds,
						 build_comparison(OLAP_LESS, column,
										  build_integer(column->type, time + bucket.span + slack)));
	for (int i = 0; i < list_length(bounds); i++)
		((OlapExpr *) list_nth(bounds, i))->implied = true;
	return bounds;
}

/* The parts of an AND go in one by one. */
static List *
add_filter(List *filters, OlapExpr *filter)
{
	if (filter->kind == OLAP_EXPR_CONSTANT && filter->value.kind != OLAP_VALUE_NULL &&
		filter->value.integer != 0)
		return filters;
	if (filter->kind != OLAP_EXPR_AND)
		return lappend(filters, as_condition(filter));
	for (int i = 0; i < filter->arg_count; i++)
		filters = add_filter(filters, unconstify(OlapExpr *, filter->args[i]));
	return filters;
}

OlapExprList
olap_translate_filters(OlapTranslator *translator, List *conditions, OlapInputs inputs)
{
	MemoryContext previous = MemoryContextSwitchTo(translator->memory);
	List *filters = NIL;
	ListCell *cell;

	foreach(cell, conditions)
	{
		Node *condition = prepare_expression(translator, lfirst(cell), inputs, true);

		filters = list_concat(filters, implied_bounds(translator, condition));
		filters = add_filter(filters, translate_node(translator, condition));
	}

	const OlapExpr *all = build_node(OLAP_EXPR_AND, OLAP_BOOL, filters);

	MemoryContextSwitchTo(previous);
	return (OlapExprList){all->args, all->arg_count};
}
