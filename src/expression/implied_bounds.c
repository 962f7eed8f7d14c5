/*
 * Dates, local times and instants are all taken as microseconds here. Each function between the
 * comparison and the column widens the range by as much as it can move a value.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"

#include "bridge/codec.h"
#include "expression/comparison.h"
#include "expression/implied_bounds.h"
#include "expression/time_operation.h"

/* More than a bucket's value, or a constant's reading, can move with the offsets. */
#define OFFSET_DISTANCE (32 * USECS_PER_DAY)
#define MAX_YEAR 9999

typedef struct TimeRange
{
	Node *time;
	Timestamp min; /* both are included; an infinity is no bound */
	Timestamp max;
	bool is_derived; /* the condition has a function of `time` */
	bool can_fail;   /* for a time that is not ordinary */
} TimeRange;

/* At most `distance` before or after the time. */
static int64
largest_offset(const pg_tz *zone, Timestamp time, int64 distance)
{
	if (zone == NULL)
		return 0;

	OffsetRange offsets = zone_offsets_near(zone, time, distance + OFFSET_DISTANCE);

	return Max(-offsets.min, offsets.max);
}

/* Moves the ends by `earlier` and `later`, and outwards by that many of the zone's offsets. */
static void
widen(TimeRange *range, int64 earlier, int64 later, const pg_tz *zone, int offsets)
{
	int64 distance = Max(llabs(earlier), llabs(later));

	if (is_ordinary_time(range->min))
		range->min -= earlier + offsets * largest_offset(zone, range->min, distance);
	else
		range->min = DT_NOBEGIN;
	if (is_ordinary_time(range->max))
		range->max += later + offsets * largest_offset(zone, range->max, distance);
	else
		range->max = DT_NOEND;
}

/* Turns the range of a function into that of its argument. False if the function is unknown. */
static bool
undo_function(TimeRange *range)
{
	Builtin call = builtin_call(range->time);
	Bucket bucket;
	Shift shift;

	range->is_derived = true;
	if (recognize_bucket(range->time, &bucket))
	{
		widen(range, 0, bucket.span - 1, bucket.zone, 2);
		range->time = bucket.time;
		return bucket.span > 0;
	}
	range->can_fail = true;
	if (recognize_shift(range->time, &shift))
	{
		if (shift.has_months)
			widen(range, shift.reach, shift.reach, shift.zone, 2);
		else
			widen(range, shift.amount, -shift.amount, shift.zone,
				  shift.kind == SHIFT_BY_INTERVAL ? 2 : 1);
		range->time = shift.time;
		return true;
	}
	if (call.function != F_TIMESTAMP_DATE && call.function != F_TIMESTAMPTZ_DATE)
		return false;
	widen(range, 0, 0, call.function == F_TIMESTAMPTZ_DATE ? session_timezone : NULL, 1);
	range->time = linitial(call.args);
	return true;
}

static Timestamp
start_of_year(int64 year)
{
	return (date2j((int) year, 1, 1) - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY;
}

/* The times of which extract(epoch or year) has the same whole part as the number. */
static bool
range_of_field(Node *field, const OlapValue *number, TimeRange *range)
{
	int unit = extracted_unit(field, &range->time);
	int64 whole;
	bool is_whole;

	if (unit < 0 || !is_time_type(engine_type_of(range->time)) ||
		!floor_of_number(number, &whole, &is_whole))
		return false;
	range->is_derived = true;
	if (unit == DTK_EPOCH && whole >= 0 && whole <= (int64) MAX_YEAR * SECS_PER_YEAR)
	{
		/* A float may have been rounded to the number. */
		range->min = UNIX_EPOCH_TIME + (whole - 1) * USECS_PER_SEC;
		range->max = UNIX_EPOCH_TIME + (whole + 2) * USECS_PER_SEC;
		return true;
	}
	if (unit != DTK_YEAR || whole < 1 || whole > MAX_YEAR)
		return false;
	range->min = start_of_year(whole);
	range->max = start_of_year(whole + 1) - 1;
	widen(range, 0, 0, zone_of(range->time), 1);
	return true;
}

/* The range of the operand where it equals a constant date or time. */
static bool
range_of_time(Node *operand, OlapType type, const OlapValue *constant, TimeRange *range)
{
	int64 unit = type == OLAP_DATE ? USECS_PER_DAY : 1;

	if (constant->integer < MIN_ORDINARY_TIME / unit ||
		constant->integer > MAX_ORDINARY_TIME / unit)
		return false;
	range->time = operand;
	range->min = range->max = constant->integer * unit;
	if ((type == OLAP_TIMESTAMPTZ) != (engine_type_of(operand) == OLAP_TIMESTAMPTZ))
		widen(range, 0, 0, session_timezone, 1);
	return true;
}

static bool
range_of_comparison(OlapComparison kind, Node *operand, OlapType type, const OlapValue *constant,
					TimeRange *range)
{
	*range = (TimeRange){0};
	if (kind == OLAP_NOT_EQUAL || constant->kind == OLAP_VALUE_NULL)
		return false;
	if (is_time_type(type) && is_time_type(engine_type_of(operand))
			? !range_of_time(operand, type, constant, range)
			: !range_of_field(operand, constant, range))
		return false;
	if (kind == OLAP_LESS || kind == OLAP_LESS_EQUAL)
		range->min = DT_NOBEGIN;
	if (kind == OLAP_GREATER || kind == OLAP_GREATER_EQUAL)
		range->max = DT_NOEND;
	while (!IsA(range->time, Var))
	{
		if (!undo_function(range))
			return false;
	}
	return true;
}

/* Adds one argument of an AND or an OR. False if it is about another column. */
static bool
combine(TimeRange *range, const TimeRange *part, BoolExprType logic)
{
	if (range->time == NULL)
		*range = *part;
	range->min = logic == OR_EXPR ? Min(range->min, part->min) : Max(range->min, part->min);
	range->max = logic == OR_EXPR ? Max(range->max, part->max) : Min(range->max, part->max);
	range->is_derived |= part->is_derived;
	range->can_fail |= part->can_fail;
	return equal(range->time, part->time);
}

static bool
range_of_list(ScalarArrayOpExpr *list, TimeRange *range)
{
	OlapComparison kind;
	Datum datum;
	int count;

	if (!list->useOr || !comparison_of(list->opno, &kind) || IsA(linitial(list->args), Var) ||
		!constant_datum(lsecond(list->args), &datum))
		return false;

	ArrayType *array = DatumGetArrayTypeP(datum);
	OlapType type = codec_engine_type(ARR_ELEMTYPE(array));

	if (type == OLAP_OPAQUE || type == OLAP_TEXT)
		return false;

	const OlapValue *values = encode_elements(array, &count);

	for (int i = 0; i < count; i++)
	{
		TimeRange part;

		CHECK_FOR_INTERRUPTS();
		if (!range_of_comparison(kind, linitial(list->args), type, &values[i], &part))
			return false;
		combine(range, &part, OR_EXPR);
	}
	return count > 0;
}

static bool
range_of_condition(OlapTranslator *translator, Node *condition, TimeRange *range)
{
	Comparison comparison;
	ListCell *cell;

	*range = (TimeRange){0};
	if (recognize_comparison(condition, &comparison))
		return IsA(comparison.right, Const) && engine_type_of(comparison.right) != OLAP_OPAQUE &&
			   range_of_comparison(comparison.kind, comparison.left,
								   engine_type_of(comparison.right),
								   &translate_node(translator, comparison.right)->value, range);
	if (IsA(condition, ScalarArrayOpExpr))
		return range_of_list((ScalarArrayOpExpr *) condition, range);
	if (!is_andclause(condition) && !is_orclause(condition))
		return false;
	foreach(cell, ((BoolExpr *) condition)->args)
	{
		TimeRange part;

		if (!range_of_condition(translator, lfirst(cell), &part) ||
			!combine(range, &part, ((BoolExpr *) condition)->boolop))
			return false;
	}
	return true;
}

static OlapExpr *
compare_with_time(OlapComparison kind, OlapExpr *column, Timestamp time)
{
	return build_comparison(
		kind, column,
		build_integer(column->type,
					  floor_divide(time, column->type == OLAP_DATE ? USECS_PER_DAY : 1)));
}

/* The times beyond the ordinary ones on that side pass too, if the condition can fail on them. */
static OlapExpr *
build_bound(const TimeRange *range, OlapExpr *column, OlapComparison kind)
{
	bool is_lower = kind == OLAP_GREATER_EQUAL;
	OlapExpr *bound = compare_with_time(kind, column, is_lower ? range->min : range->max);

	if (range->can_fail)
		bound = build_node(
			OLAP_EXPR_OR, OLAP_BOOL,
			list_make2(bound, compare_with_time(olap_mirrored_comparison(kind), column,
												is_lower ? MIN_ORDINARY_TIME : MAX_ORDINARY_TIME)));
	bound->implied = true;
	return bound;
}

List *
implied_bounds(OlapTranslator *translator, Node *condition)
{
	TimeRange range;
	List *bounds = NIL;

	if (!range_of_condition(translator, condition, &range) || !range.is_derived)
		return NIL;

	OlapExpr *column = translate_node(translator, range.time);

	if (is_ordinary_time(range.min))
		bounds = lappend(bounds, build_bound(&range, column, OLAP_GREATER_EQUAL));
	if (is_ordinary_time(range.max))
		bounds = lappend(bounds, build_bound(&range, column, OLAP_LESS_EQUAL));
	return bounds;
}
