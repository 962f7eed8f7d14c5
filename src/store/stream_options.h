/* The parsers of those options of a stream that DDL checks and workers read. */
#pragma once

#include "nodes/pg_list.h"

#include "engine/olap_engine.h"

/* Such as '0,2,4-7'. */
extern OlapPartitionSet option_parse_topic_partitions(const char *value);
extern int64 option_parse_max_rows_per_second(const char *value);
extern int64 option_parse_max_rejected(const char *value);
/* These give librdkafka's spelling. */
extern const char *option_parse_security_protocol(const char *value);
extern const char *option_parse_sasl_mechanism(const char *value);

/* From a table's options: all partitions if it names none. */
extern OlapPartitionSet options_topic_partitions(List *options);
