/* The bounds of a segment's time column, as instants. */
#pragma once

#include "utils/date.h"
#include "utils/timestamp.h"

#include "engine/olap_engine.h"

/* As a cast does it, but with an infinity for what is out of range. */
static inline TimestampTz
segment_time(const OlapTable *table, int64 time)
{
	int overflow;

	if (table->columns[table->time_column].type == OLAP_DATE)
		return date2timestamptz_opt_overflow((DateADT) time, &overflow);
	if (table->columns[table->time_column].type == OLAP_TIMESTAMP)
		return timestamp2timestamptz_opt_overflow(time, &overflow);
	return time;
}
