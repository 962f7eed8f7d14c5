#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"

#include "bridge/codec.h"
#include "expression/time_operation.h"
#include "expression/whole_number.h"

/* Up to this, the bounds are exact as doubles. */
#define MAX_BOUND 1e15

typedef struct Bounds
{
	double min;
	double max;
} Bounds;

/* `is_whole` is false for a field that may have a fraction. */
static bool
bound_field(Node *node, Bounds *bounds, bool *is_whole)
{
	static const struct
	{
		int unit;
		Bounds bounds;
	} fields[] = {
		{DTK_MINUTE, {0, 59}},
		{DTK_HOUR, {0, 23}},
		{DTK_DAY, {1, 31}},
		{DTK_DOW, {0, 6}},
		{DTK_ISODOW, {1, 7}},
		{DTK_DOY, {1, 366}},
		{DTK_WEEK, {1, 53}},
		{DTK_MONTH, {1, 12}},
		{DTK_QUARTER, {1, 4}},
		{DTK_YEAR, {JULIAN_MINYEAR - 2, JULIAN_MAXYEAR}},
		{DTK_ISOYEAR, {JULIAN_MINYEAR - 2, JULIAN_MAXYEAR}},
		{DTK_EPOCH, {-1e12, 2e14}},
	};
	Node *arg = NULL;
	int unit = extracted_unit(node, &arg);

	for (size_t i = 0; i < lengthof(fields); i++)
	{
		if (fields[i].unit == unit && IsA(arg, Var) && engine_type_of(arg) != OLAP_OPAQUE)
		{
			*bounds = fields[i].bounds;
			*is_whole = unit != DTK_EPOCH;
			return true;
		}
	}
	return false;
}

static bool
bound_constant(Datum datum, Bounds *bounds)
{
	Codec codec = {.type = OLAP_NUMERIC};
	OlapValue value;

	codec_encode(&codec, datum, false, &value);
	if (value.kind != OLAP_VALUE_DECIMAL || value.scale != 0)
		return false;
	bounds->min = bounds->max = (double) value.integer;
	return true;
}

/* floor(field / constant) */
static bool
bound_floor(Node *quotient, Bounds *bounds)
{
	Builtin division = builtin_call(quotient);
	double divisor = (double) whole_divisor(division);
	bool is_whole;

	if (divisor == 0 || !bound_field(linitial(division.args), bounds, &is_whole))
		return false;
	*bounds = (Bounds){floor(bounds->min / divisor), ceil(bounds->max / divisor)};
	return true;
}

static Bounds
combine(Oid function, Bounds left, Bounds right)
{
	if (function == F_NUMERIC_ADD)
		return (Bounds){left.min + right.min, left.max + right.max};
	if (function == F_NUMERIC_SUB)
		return (Bounds){left.min - right.max, left.max - right.min};

	double a = left.min * right.min;
	double b = left.min * right.max;
	double c = left.max * right.min;
	double d = left.max * right.max;

	return (Bounds){fmin(fmin(a, b), fmin(c, d)), fmax(fmax(a, b), fmax(c, d))};
}

static bool
bound_numeric(Node *node, Bounds *bounds)
{
	Builtin call = builtin_call(node);
	Bounds right;
	Datum datum;
	bool found;

	if (constant_datum(node, &datum))
		found = bound_constant(datum, bounds);
	else if (call.function == F_FLOOR_NUMERIC)
		found = bound_floor(linitial(call.args), bounds);
	else if (call.function == F_NUMERIC_ADD || call.function == F_NUMERIC_SUB ||
			 call.function == F_NUMERIC_MUL)
	{
		found =
			bound_numeric(linitial(call.args), bounds) && bound_numeric(lsecond(call.args), &right);
		if (found)
			*bounds = combine(call.function, *bounds, right);
	}
	else
	{
		bool is_whole;

		found = bound_field(node, bounds, &is_whole) && is_whole;
	}
	return found && -bounds->min <= MAX_BOUND && bounds->max <= MAX_BOUND;
}

void
bound_whole_number(Node *node, OlapExpr *call)
{
	Bounds bounds;

	if (call->type == OLAP_NUMERIC && call->arg_count == 1 &&
		call->args[0]->kind == OLAP_EXPR_INPUT && bound_numeric(node, &bounds))
	{
		call->whole_min = (int64) bounds.min;
		call->whole_max = (int64) bounds.max;
	}
}
