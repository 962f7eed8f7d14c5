/* What a table of change events keeps about its source. The caller holds the table's turn. */
#pragma once

#include "store/table.h"

/* The log position of the source's last TRUNCATE, which stands for all keys; or PG_INT64_MIN. */
extern int64 truncation_read(const Table *table);
extern void truncation_store(const Table *table, int64 log_position);

/* What is known of the source's log; see stream/source_log.h. All 0 at first and after TRUNCATE. */
typedef struct SourceLog
{
	int64 highest;      /* position */
	int64 highest_time; /* `latest_time` when that was reached */
	int64 latest_time;
	int64 highest_late; /* the highest position among the late events since then */
} SourceLog;

extern SourceLog source_log_read(const Table *table);
extern void source_log_store(const Table *table, SourceLog log);
