/* Comparisons with a constant of another type, restated in the operand's own so that they prune. */
#include "postgres.h"

#include <math.h>

#include "utils/date.h"
#include "utils/timestamp.h"

#include "expression/comparison.h"
#include "expression/host.h"
#include "expression/zone.h"

/* The offset by which PostgreSQL reads a local time is in force within this of the result. */
#define CONVERSION_DISTANCE (4 * USECS_PER_DAY)

bool
floor_of_number(const OlapValue *number, int64 *result, bool *is_whole)
{
	if (number->kind == OLAP_VALUE_FLOAT && fabs(number->real) <= PG_UINT32_MAX)
	{
		*result = (int64) floor(number->real);
		*is_whole = (double) *result == number->real;
		return true;
	}
	if (number->kind != OLAP_VALUE_DECIMAL)
		return false;

	int64 unit = 1;

	for (int i = 0; i < number->scale; i++)
		unit *= 10;
	*result = floor_divide(number->integer, unit);
	*is_whole = number->integer % unit == 0;
	return true;
}

static OlapExpr *
compare_with(OlapComparison comparison, OlapExpr *operand, int64 constant)
{
	OlapType type = is_integer_type(operand->type) ? OLAP_INT64 : operand->type;

	return build_comparison(comparison, operand, build_integer(type, constant));
}

/*
 * Values below `first` are less than the constant, and those above `last` greater. `between`
 * decides for the others; it is NULL if there are none.
 */
static OlapExpr *
compare_around(OlapComparison comparison, OlapExpr *column, int64 first, int64 last,
			   OlapExpr *between)
{
	bool less = comparison == OLAP_LESS || comparison == OLAP_LESS_EQUAL;
	OlapExpr *not_below = compare_with(OLAP_GREATER_EQUAL, column, first);
	OlapExpr *not_above = compare_with(OLAP_LESS_EQUAL, column, last);

	if (comparison == OLAP_EQUAL || comparison == OLAP_NOT_EQUAL)
	{
		OlapExpr *equal = build_and(not_below, not_above);

		if (between != NULL)
			equal = build_and(equal, comparison == OLAP_EQUAL ? between : build_not(between));
		return comparison == OLAP_EQUAL ? equal : build_not(equal);
	}
	if (between == NULL)
		return less ? not_above : not_below;

	OlapExpr *surely = build_not(less ? not_below : not_above);

	return build_and(less ? not_above : not_below,
					 build_node(OLAP_EXPR_OR, OLAP_BOOL, list_make2(surely, between)));
}

/* The constant is `below`, or else lies between that and the next integer. */
static OlapExpr *
compare_with_floor(OlapTranslator *translator, Comparison comparison, int64 below, bool is_whole)
{
	if (!is_whole && !IsA(comparison.left, Var))
		return NULL;

	OlapExpr *operand = translate_node(translator, comparison.left);

	return is_whole ? compare_with(comparison.kind, operand, below)
					: compare_around(comparison.kind, operand, below + 1, below, NULL);
}

/* For a date or timestamp, and a constant whose local time is from `earliest` to `latest`. */
static OlapExpr *
compare_with_local_time(OlapTranslator *translator, Node *node, Comparison comparison,
						Timestamp earliest, Timestamp latest)
{
	int64 unit = engine_type_of(comparison.left) == OLAP_DATE ? USECS_PER_DAY : 1;
	int64 first = -floor_divide(-earliest, unit);
	int64 last = floor_divide(latest, unit);

	if (earliest == latest || first > last)
		return compare_with_floor(translator, comparison, last, first == last);
	if (!IsA(comparison.left, Var))
		return NULL;
	return compare_around(comparison.kind, translate_node(translator, comparison.left), first, last,
						  translate_as_call(translator, node));
}

static OlapExpr *
compare_times(OlapTranslator *translator, Node *node, Comparison comparison, Datum constant)
{
	OlapType constant_type = engine_type_of(comparison.right);
	int overflow = 0;
	Timestamp time = constant_type == OLAP_DATE
						 ? date2timestamp_opt_overflow(DatumGetDateADT(constant), &overflow)
						 : DatumGetTimestamp(constant);
	OffsetRange offsets = {0, 0};

	if (!is_ordinary_time(time))
		return NULL;
	if (engine_type_of(comparison.left) == OLAP_TIMESTAMPTZ)
		return compare_with_floor(translator, comparison,
								  timestamp2timestamptz_opt_overflow(time, &overflow), true);
	if (constant_type == OLAP_TIMESTAMPTZ)
		offsets = zone_offsets_near(session_timezone, time, CONVERSION_DISTANCE);
	return compare_with_local_time(translator, node, comparison, time + offsets.min,
								   time + offsets.max);
}

OlapExpr *
translate_across_types(OlapTranslator *translator, Node *node, Comparison comparison)
{
	Datum constant;
	int64 below;
	bool is_whole;

	if (!constant_datum(comparison.right, &constant))
		return NULL;
	comparison.left = strip_exact_cast(comparison.left);

	OlapType type = engine_type_of(comparison.left);

	if (is_time_type(type) && is_time_type(engine_type_of(comparison.right)))
		return compare_times(translator, node, comparison, constant);
	if (is_integer_type(type) &&
		floor_of_number(&translate_node(translator, comparison.right)->value, &below, &is_whole))
		return compare_with_floor(translator, comparison, below, is_whole);
	return NULL;
}
