#include "postgres.h"

#include <math.h>

#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"
#include "utils/timestamp.h"

#include "expression/time_operation.h"

#define USECS_PER_WEEK (7 * USECS_PER_DAY)
#define USECS_PER_MONTH (31 * USECS_PER_DAY)
#define FIRST_MONDAY (2 * USECS_PER_DAY)
#define MAX_INTERVAL_YEARS 50
/* POSIX zones may be a week from UTC. */
#define MAX_ZONE_OFFSET (8 * USECS_PER_DAY)

/* One of the DTK_ units, or -1. */
static int
unit_of(Node *name)
{
	Datum datum;
	int unit;

	if (!constant_datum(name, &datum))
		return -1;

	text *spelling = DatumGetTextPP(datum);
	char *lower =
		downcase_truncate_identifier(VARDATA_ANY(spelling), VARSIZE_ANY_EXHDR(spelling), false);
	int kind = DecodeUnits(0, lower, &unit);

	if (kind == UNKNOWN_FIELD)
		kind = DecodeSpecial(0, lower, &unit);
	return kind == UNITS || (kind == RESERV && unit == DTK_EPOCH) ? unit : -1;
}

static const pg_tz *
constant_zone(Node *name)
{
	Datum datum;

	return constant_datum(name, &datum) ? zone_named(datum) : NULL;
}

const pg_tz *
zone_of(Node *time)
{
	return engine_type_of(time) == OLAP_TIMESTAMPTZ ? session_timezone : NULL;
}

/* NULL unless it is a constant of a moderate size, and so not infinite. */
static const Interval *
constant_interval(Node *node)
{
	Datum datum;

	if (!constant_datum(node, &datum))
		return NULL;

	const Interval *interval = DatumGetIntervalP(datum);
	double days = fabs((double) interval->month) * 31 + fabs((double) interval->day) +
				  fabs((double) interval->time) / USECS_PER_DAY;

	return days <= MAX_INTERVAL_YEARS * 366 ? interval : NULL;
}

/* The width of the buckets in which a field stays the same, or 0. */
static int64
field_width(int unit)
{
	switch (unit)
	{
		case DTK_MINUTE:
			return USECS_PER_MINUTE;
		case DTK_HOUR:
			return USECS_PER_HOUR;
		case DTK_CENTURY:
		case DTK_DAY:
		case DTK_DECADE:
		case DTK_DOW:
		case DTK_DOY:
		case DTK_ISODOW:
		case DTK_ISOYEAR:
		case DTK_MILLENNIUM:
		case DTK_MONTH:
		case DTK_QUARTER:
		case DTK_TZ:
		case DTK_TZ_HOUR:
		case DTK_TZ_MINUTE:
		case DTK_WEEK:
		case DTK_YEAR:
			return USECS_PER_DAY;
		default:
			return 0;
	}
}

static void
describe_truncation(int unit, Bucket *bucket)
{
	bucket->width = field_width(unit);
	switch (unit)
	{
		case DTK_MILLISEC:
		case DTK_SECOND:
			bucket->width = unit == DTK_SECOND ? USECS_PER_SEC : USECS_PER_SEC / 1000;
			break;
		case DTK_MINUTE:
		case DTK_HOUR:
		case DTK_DAY:
			break;
		case DTK_WEEK:
			bucket->width = USECS_PER_WEEK;
			bucket->phase = FIRST_MONDAY;
			break;
		case DTK_MONTH:
		case DTK_QUARTER:
			bucket->span = (unit == DTK_MONTH ? 1 : 3) * USECS_PER_MONTH;
			return;
		default:
			bucket->span = unit == DTK_YEAR ? USECS_PER_YEAR : 0;
			return;
	}
	bucket->gives_start = true;
	bucket->span = bucket->width;
}

/* Letters that merely look like a finer field make the buckets narrower than they need be. */
static int64
format_width(Node *format)
{
	static const struct
	{
		const char *field;
		int64 width;
	} fields[] = {
		{"MS", 0},
		{"US", 0},
		{"FF", 0},
		{"SS", USECS_PER_SEC},
		{"MI", USECS_PER_MINUTE},
		{"HH", USECS_PER_HOUR},
		{"AM", USECS_PER_HOUR},
		{"PM", USECS_PER_HOUR},
		{".M", USECS_PER_HOUR},
	};
	Datum datum;

	if (!constant_datum(format, &datum))
		return 0;

	char *upper = TextDatumGetCString(datum);

	for (char *at = upper; *at != '\0'; at++)
		*at = (char) pg_ascii_toupper((unsigned char) *at);
	for (size_t i = 0; i < lengthof(fields); i++)
	{
		if (strstr(upper, fields[i].field) != NULL)
			return fields[i].width;
	}
	return USECS_PER_DAY;
}

static void
describe_binning(List *args, Bucket *bucket)
{
	const Interval *stride = constant_interval(linitial(args));
	Datum origin;

	if (stride == NULL || stride->month != 0 || !constant_datum(lthird(args), &origin) ||
		!is_ordinary_time(DatumGetTimestamp(origin)))
		return;
	bucket->time = lsecond(args);
	bucket->width = stride->day * USECS_PER_DAY + stride->time;
	bucket->phase = DatumGetTimestamp(origin);
	bucket->gives_start = true;
	bucket->span = bucket->width;
}

int
extracted_unit(Node *node, Node **arg)
{
	Builtin call = builtin_call(node);

	switch (call.function)
	{
		case F_DATE_PART_TEXT_TIMESTAMP:
		case F_DATE_PART_TEXT_TIMESTAMPTZ:
		case F_EXTRACT_TEXT_DATE:
		case F_EXTRACT_TEXT_INTERVAL:
		case F_EXTRACT_TEXT_TIMESTAMP:
		case F_EXTRACT_TEXT_TIMESTAMPTZ:
			*arg = lsecond(call.args);
			return unit_of(linitial(call.args));
		default:
			return -1;
	}
}

static bool
is_timestamp(Node *node)
{
	return engine_type_of(node) == OLAP_TIMESTAMP || engine_type_of(node) == OLAP_TIMESTAMPTZ;
}

int64
whole_divisor(Builtin division)
{
	Datum divisor;

	if ((division.function != F_NUMERIC_DIV && division.function != F_FLOAT8DIV) ||
		!constant_datum(lsecond(division.args), &divisor))
		return 0;

	bool is_numeric = division.function == F_NUMERIC_DIV;
	double value = DatumGetFloat8(
		is_numeric ? DirectFunctionCall1(numeric_float8_no_overflow, divisor) : divisor);

	if (!(value >= 1 && value <= SECS_PER_YEAR && value == rint(value)) ||
		(is_numeric && DatumGetInt32(DirectFunctionCall1(numeric_min_scale, divisor)) != 0))
		return 0;
	return (int64) value;
}

/* floor(extract(epoch or minute FROM time) / divisor) */
static void
describe_floor(Node *quotient, Bucket *bucket)
{
	Builtin division = builtin_call(quotient);
	int64 divisor = whole_divisor(division);

	if (divisor == 0)
		return;

	Builtin cast = builtin_call(linitial(division.args));
	Node *time = NULL;
	int unit = extracted_unit(
		linitial(cast.function == F_FLOAT8_NUMERIC ? cast.args : division.args), &time);

	if (unit == DTK_EPOCH && is_timestamp(time))
		*bucket = (Bucket){.time = time,
						   .width = divisor * USECS_PER_SEC,
						   .phase = UNIX_EPOCH_TIME,
						   .near_epoch = true};
	else if (unit == DTK_MINUTE && is_timestamp(time) && MINS_PER_HOUR % divisor == 0)
		*bucket =
			(Bucket){.time = time, .zone = zone_of(time), .width = divisor * USECS_PER_MINUTE};
}

Node *
epoch_argument(Node *node)
{
	Node *arg = NULL;

	return extracted_unit(node, &arg) == DTK_EPOCH && engine_type_of(arg) != OLAP_DATE ? arg : NULL;
}

bool
recognize_bucket(Node *node, Bucket *bucket)
{
	Builtin call = builtin_call(node);

	*bucket = (Bucket){0};
	switch (call.function)
	{
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT:
			*bucket =
				(Bucket){.time = lsecond(call.args), .zone = constant_zone(lthird(call.args))};
			describe_truncation(unit_of(linitial(call.args)), bucket);
			return bucket->zone != NULL && bucket->width > 0;
		case F_DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP:
		case F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ:
			describe_binning(call.args, bucket);
			return bucket->width > 0;
		case F_FLOOR_FLOAT8:
		case F_FLOOR_NUMERIC:
			describe_floor(linitial(call.args), bucket);
			return bucket->width > 0;
		case F_DATE_TRUNC_TEXT_TIMESTAMP:
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
			bucket->time = lsecond(call.args);
			describe_truncation(unit_of(linitial(call.args)), bucket);
			break;
		case F_DATE_PART_TEXT_TIMESTAMP:
		case F_DATE_PART_TEXT_TIMESTAMPTZ:
		case F_EXTRACT_TEXT_TIMESTAMP:
		case F_EXTRACT_TEXT_TIMESTAMPTZ:
			*bucket = (Bucket){.time = lsecond(call.args),
							   .width = field_width(unit_of(linitial(call.args)))};
			break;
		case F_DATE_TIMESTAMP:
		case F_DATE_TIMESTAMPTZ:
			*bucket = (Bucket){
				.time = linitial(call.args), .width = USECS_PER_DAY, .span = USECS_PER_DAY};
			break;
		case F_TO_CHAR_TIMESTAMP_TEXT:
		case F_TO_CHAR_TIMESTAMPTZ_TEXT:
			*bucket =
				(Bucket){.time = linitial(call.args), .width = format_width(lsecond(call.args))};
			break;
		default:
			return false;
	}
	bucket->zone = zone_of(bucket->time);
	return bucket->width > 0;
}

static bool
describe_addition(List *args, int sign, const pg_tz *zone, Shift *shift)
{
	const Interval *interval = constant_interval(lsecond(args));

	if (interval == NULL)
		return false;

	bool by_calendar = interval->month != 0 || interval->day != 0;

	*shift = (Shift){
		.kind = SHIFT_BY_INTERVAL,
		.time = linitial(args),
		.zone = by_calendar ? zone : NULL,
		.has_months = interval->month != 0,
		.amount = sign * (interval->day * USECS_PER_DAY + interval->time),
		.reach = abs(interval->month) * USECS_PER_MONTH + abs(interval->day) * USECS_PER_DAY +
				 llabs(interval->time) + MAX_ZONE_OFFSET,
	};
	return true;
}

static bool
describe_conversion(ShiftKind kind, Node *time, const pg_tz *zone, Shift *shift)
{
	*shift = (Shift){.kind = kind, .time = time, .zone = zone, .reach = MAX_ZONE_OFFSET};
	return zone != NULL;
}

bool
recognize_shift(Node *node, Shift *shift)
{
	Builtin call = builtin_call(node);

	switch (call.function)
	{
		case F_TIMESTAMP_PL_INTERVAL:
			return describe_addition(call.args, 1, NULL, shift);
		case F_TIMESTAMP_MI_INTERVAL:
			return describe_addition(call.args, -1, NULL, shift);
		case F_TIMESTAMPTZ_PL_INTERVAL:
			return describe_addition(call.args, 1, session_timezone, shift);
		case F_TIMESTAMPTZ_MI_INTERVAL:
			return describe_addition(call.args, -1, session_timezone, shift);
		case F_TIMESTAMP_TIMESTAMPTZ:
			return describe_conversion(SHIFT_TO_LOCAL, linitial(call.args), session_timezone,
									   shift);
		case F_TIMESTAMPTZ_TIMESTAMP:
			return describe_conversion(SHIFT_FROM_LOCAL, linitial(call.args), session_timezone,
									   shift);
		case F_TIMEZONE_TEXT_TIMESTAMPTZ:
			return describe_conversion(SHIFT_TO_LOCAL, lsecond(call.args),
									   constant_zone(linitial(call.args)), shift);
		case F_TIMEZONE_TEXT_TIMESTAMP:
			return describe_conversion(SHIFT_FROM_LOCAL, lsecond(call.args),
									   constant_zone(linitial(call.args)), shift);
		default:
			return false;
	}
}

bool
shift_is_fixed(const Shift *shift)
{
	int64 offset;

	return shift->kind == SHIFT_BY_INTERVAL && !shift->has_months &&
		   (shift->zone == NULL || zone_fixed_offset(shift->zone, &offset));
}
