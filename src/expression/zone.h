/* Time zones. Offsets are in microseconds east of UTC. */
#pragma once

#include "datatype/timestamp.h"
#include "pgtime.h"

#define USECS_PER_YEAR (366 * USECS_PER_DAY)

/* From about 3900 BC to 10,100 AD: centuries can be added to these times without an error. */
#define MIN_ORDINARY_TIME (-5900 * USECS_PER_YEAR)
#define MAX_ORDINARY_TIME (8100 * USECS_PER_YEAR)

#define UNIX_EPOCH_TIME ((UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY)

typedef struct OffsetRange
{
	int64 min;
	int64 max;
} OffsetRange;

extern bool is_ordinary_time(Timestamp time);

/* As AT TIME ZONE reads the text. NULL if it is unknown, or an abbreviation of changing meaning. */
extern const pg_tz *zone_named(Datum name);

/* False if the zone has had more than one offset. */
extern bool zone_fixed_offset(const pg_tz *zone, int64 *offset);
extern int64 zone_offset(const pg_tz *zone, TimestampTz time);
/* The start of the period after that of `time`, or infinity. */
extern TimestampTz zone_next_change(const pg_tz *zone, TimestampTz time);
extern OffsetRange zone_offsets_near(const pg_tz *zone, TimestampTz time, int64 distance);

/* Rounds down. `divisor` is positive. */
static inline int64
floor_divide(int64 dividend, int64 divisor)
{
	return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}
