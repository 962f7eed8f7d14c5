/* The columns of the stores that only streamed tables have. See stores.h for the rules. */
#pragma once

#include "catalog/pg_type_d.h"

/* A row for each partition. The header row has the second group of columns, `rejected` and `log`.
 */
enum
{
	OFFSETS_PARTITION,
	OFFSETS_NEXT_OFFSET,
	OFFSETS_END_OFFSET,
	OFFSETS_LAST_TIME,
	OFFSETS_REJECTED,
	OFFSETS_MISSING_FIELDS,
	OFFSETS_SKIPPED,
	OFFSETS_LOG,
	OFFSETS_WITNESS_OFFSET,
	OFFSETS_WITNESS_HASH,
	OFFSETS_WITNESS_HORIZON,
	OFFSETS_CUT,

	OFFSETS_TOPIC,
	OFFSETS_PAUSED,
	OFFSETS_STOP_REASON,
	OFFSETS_STOP_DETAIL,
	OFFSETS_LAST_REJECTED,
	OFFSETS_SEEKS,
	OFFSETS_COLUMN_COUNT,
};

enum
{
	REJECTED_NUMBER,
	REJECTED_AT,
	REJECTED_TOPIC,
	REJECTED_PARTITION,
	REJECTED_OFFSET,
	REJECTED_TIMESTAMP,
	REJECTED_REASON,
	REJECTED_KEY,
	REJECTED_VALUE,
	REJECTED_LOG,
	REJECTED_ARRIVAL,
	REJECTED_COLUMN_COUNT,
};

/* clang-format off */
#define OFFSETS_KEY_COUNT 1
#define OFFSETS_COLUMNS \
	[OFFSETS_PARTITION] = {"partition", INT8OID}, \
	[OFFSETS_NEXT_OFFSET] = {"next_offset", INT8OID}, \
	[OFFSETS_END_OFFSET] = {"end_offset", INT8OID}, \
	[OFFSETS_LAST_TIME] = {"last_time", TIMESTAMPTZOID}, \
	[OFFSETS_REJECTED] = {"rejected", INT8OID}, \
	[OFFSETS_MISSING_FIELDS] = {"missing_fields", INT8OID}, \
	[OFFSETS_SKIPPED] = {"skipped", INT8OID}, \
	[OFFSETS_LOG] = {"log", INT8OID}, \
	[OFFSETS_WITNESS_OFFSET] = {"witness_offset", INT8OID}, \
	[OFFSETS_WITNESS_HASH] = {"witness_hash", INT8OID}, \
	[OFFSETS_WITNESS_HORIZON] = {"witness_horizon", INT8OID}, \
	[OFFSETS_CUT] = {"cut", INT8OID}, \
	[OFFSETS_TOPIC] = {"topic", TEXTOID}, \
	[OFFSETS_PAUSED] = {"paused", BOOLOID}, \
	[OFFSETS_STOP_REASON] = {"stop_reason", TEXTOID}, \
	[OFFSETS_STOP_DETAIL] = {"stop_detail", TEXTOID}, \
	[OFFSETS_LAST_REJECTED] = {"last_rejected", INT8OID}, \
	[OFFSETS_SEEKS] = {"seeks", INT8OID}

#define REJECTED_KEY_COUNT 1
#define REJECTED_COLUMNS \
	[REJECTED_NUMBER] = {"number", INT8OID}, \
	[REJECTED_AT] = {"rejected_at", TIMESTAMPTZOID}, \
	[REJECTED_TOPIC] = {"topic", TEXTOID}, \
	[REJECTED_PARTITION] = {"partition", INT4OID}, \
	[REJECTED_OFFSET] = {"message_offset", INT8OID}, \
	[REJECTED_TIMESTAMP] = {"message_time", TIMESTAMPTZOID}, \
	[REJECTED_REASON] = {"reason", TEXTOID}, \
	[REJECTED_KEY] = {"key", BYTEAOID}, \
	[REJECTED_VALUE] = {"value", BYTEAOID}, \
	[REJECTED_LOG] = {"log", INT8OID}, \
	[REJECTED_ARRIVAL] = {"arrival", INT8OID}
/* clang-format on */
