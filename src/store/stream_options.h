/* The parsers of those options of a stream that DDL checks and workers read. */
#pragma once

#include "datatype/timestamp.h"
#include "foreign/foreign.h"

#include "store/table.h"

/* Such as '0,2,4-7'. */
extern OlapPartitionSet option_parse_topic_partitions(const char *value);
extern int64 option_parse_max_rows_per_second(const char *value);
extern int64 option_parse_max_rejected(const char *value);
/* Whether `on_error` says to stop. */
extern bool option_parse_on_error(const char *value);
/* False if the value is no end of the log and has no digit. Sets `time` for OLAP_START_AT_TIME. */
extern bool option_parse_start(const char *name, const char *value, OlapStart *start,
							   TimestampTz *time);
/* These give librdkafka's spelling. */
extern const char *option_parse_security_protocol(const char *value);
extern const char *option_parse_sasl_mechanism(const char *value);

/* From a table's options: all partitions if it names none. */
extern OlapPartitionSet options_topic_partitions(List *options);

/* Raises an error unless it has brokers. */
extern ForeignServer *table_stream_server(const Table *table);
extern bool may_use_server(Oid role, const ForeignServer *server);
