/* What the options of a table and its server say of its stream. */
#pragma once

#include "datatype/timestamp.h"

#include "store/table.h"

typedef struct StreamConfig
{
	OlapConsumerOptions consumer; /* all but the positions, `fetch` and `paced` */
	List *server_options;
	List *credentials; /* the options of the owner's user mapping, if there is one */
	bool has_start;    /* whether start_from is given */
	bool stop_on_error;
	int64 max_rejected;
	/* Equal for two configurations just if one consumer serves both. It holds secrets. */
	char *signature;
} StreamConfig;

/* Takes no lock. False for a relation that is gone. */
extern bool table_has_topic(Oid relid);

/*
 * For a table that has a topic, as its owner. Sets TimeZone to the table's, until the end of the
 * present GUC nesting level.
 */
extern StreamConfig *stream_config_read(const Table *table);

/* Reads `earliest`, `latest` or a timestamp into `start` and `start_time`, or returns false. */
extern bool stream_config_read_start(const char *name, const char *value,
									 OlapConsumerOptions *consumer);

/* Between TimestampTz and Kafka's milliseconds since 1970. */
extern int64 kafka_time_from(TimestampTz time);
/* False for a message without a time, or with one that PostgreSQL cannot hold. */
extern bool kafka_time_to(int64 milliseconds, TimestampTz *time);
