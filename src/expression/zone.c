#include "postgres.h"

#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"

#include "expression/zone.h"

static pg_time_t
unix_seconds(TimestampTz time)
{
	return floor_divide(time - UNIX_EPOCH_TIME, USECS_PER_SEC);
}

bool
is_ordinary_time(Timestamp time)
{
	return time >= MIN_ORDINARY_TIME && time <= MAX_ORDINARY_TIME;
}

const pg_tz *
zone_named(Datum name)
{
	char spelling[TZ_STRLEN_MAX + 1];
	int offset;
	pg_tz *zone;

	text_to_cstring_buffer(DatumGetTextPP(name), spelling, sizeof(spelling));

	char *lower = downcase_truncate_identifier(spelling, (int) strlen(spelling), false);
#if PG_VERSION_NUM >= 160000
	int kind = UNKNOWN_FIELD;
	DateTimeErrorExtra extra;

	if (DecodeTimezoneAbbrev(0, lower, &kind, &offset, &zone, &extra) != 0)
		return NULL;
#else
	int kind = DecodeTimezoneAbbrev(0, lower, &offset, &zone);
#endif

	if (kind == TZ || kind == DTZ)
		return pg_tzset_offset(-offset);
	return kind == DYNTZ ? NULL : pg_tzset(spelling);
}

bool
zone_fixed_offset(const pg_tz *zone, int64 *offset)
{
	long seconds = 0;
	bool fixed = pg_get_timezone_offset(zone, &seconds);

	*offset = seconds * USECS_PER_SEC;
	return fixed;
}

int64
zone_offset(const pg_tz *zone, TimestampTz time)
{
	pg_time_t seconds = unix_seconds(time);
	const struct pg_tm *local = pg_localtime(&seconds, zone);

	if (local == NULL)
		elog(ERROR, "no local time for %lld", (long long) seconds);
	return local->tm_gmtoff * USECS_PER_SEC;
}

TimestampTz
zone_next_change(const pg_tz *zone, TimestampTz time)
{
	pg_time_t seconds = unix_seconds(time);
	pg_time_t change;
	long offsets[2];
	int is_dst[2];

	if (pg_next_dst_boundary(&seconds, &offsets[0], &is_dst[0], &change, &offsets[1], &is_dst[1],
							 zone) != 1)
		return DT_NOEND;
	return change * USECS_PER_SEC + UNIX_EPOCH_TIME;
}

OffsetRange
zone_offsets_near(const pg_tz *zone, TimestampTz time, int64 distance)
{
	OffsetRange range = {PG_INT64_MAX, PG_INT64_MIN};

	for (TimestampTz at = time - distance; at <= time + distance; at = zone_next_change(zone, at))
	{
		int64 offset = zone_offset(zone, at);

		range.min = Min(range.min, offset);
		range.max = Max(range.max, offset);
	}
	return range;
}
