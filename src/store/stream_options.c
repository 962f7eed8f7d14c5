#include "postgres.h"

#include "catalog/pg_foreign_server.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "store/options.h"
#include "store/stream_options.h"

/* Reads a number and the space around it. Returns -1 if there is none. */
static int32
read_partition(const char **text)
{
	char *end;

	*text += strspn(*text, " \t\r\n");
	if (!isdigit((unsigned char) **text))
		return -1;

	long long number = strtoll(*text, &end, 10);

	*text = end + strspn(end, " \t\r\n");
	return number <= PG_INT32_MAX ? (int32) number : -1;
}

OlapPartitionSet
option_parse_topic_partitions(const char *value)
{
	OlapPartitionRange *ranges = palloc(sizeof(OlapPartitionRange) * (strlen(value) / 2 + 1));
	const char *rest = value;
	int count = 0;

	do
	{
		OlapPartitionRange *range = &ranges[count++];

		range->first = range->last = read_partition(&rest);
		if (*rest == '-')
		{
			rest++;
			range->last = read_partition(&rest);
		}
		if (range->first < 0 || range->last < range->first || (*rest != ',' && *rest != '\0'))
			ereport(ERROR, errmsg_invalid_option("topic_partitions", value),
					errhint("Give numbers and ascending ranges, separated by commas, such as "
							"'0,2,4-7'."));
	} while (*rest++ == ',');
	return (OlapPartitionSet){ranges, count};
}

OlapPartitionSet
options_topic_partitions(List *options)
{
	const char *value = option_find(options, "topic_partitions");

	return value != NULL ? option_parse_topic_partitions(value) : (OlapPartitionSet){0};
}

int64
option_parse_max_rows_per_second(const char *value)
{
	return option_parse_count("max_rows_per_second", value, 1, PG_INT32_MAX);
}

int64
option_parse_max_rejected(const char *value)
{
	return option_parse_count("max_rejected", value, 0, PG_INT64_MAX);
}

bool
option_parse_on_error(const char *value)
{
	static const char *const choices[] = {"reject", "stop", NULL};

	return option_parse_choice("on_error", value, choices) == 1;
}

bool
option_parse_start(const char *name, const char *value, OlapStart *start, TimestampTz *time)
{
	static const char *const ends[] = {"earliest", "latest", NULL};
	int end = option_find_choice(value, ends);

	if (end >= 0)
	{
		*start = end == 0 ? OLAP_START_EARLIEST : OLAP_START_LATEST;
		return true;
	}
	/* This also keeps out 'now' and 'today', which would mean another time at each reading. */
	if (strpbrk(value, "0123456789") == NULL)
		return false;
	*start = OLAP_START_AT_TIME;
	*time = DatumGetTimestampTz(option_parse_with(name, timestamptz_in, CStringGetDatum(value)));
	return true;
}

const char *
option_parse_security_protocol(const char *value)
{
	static const char *const names[] = {"plaintext", "ssl", "sasl_plaintext", "sasl_ssl", NULL};

	return names[option_parse_choice("security_protocol", value, names)];
}

const char *
option_parse_sasl_mechanism(const char *value)
{
	static const char *const names[] = {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", NULL};

	return names[option_parse_choice("sasl_mechanism", value, names)];
}

ForeignServer *
table_stream_server(const Table *table)
{
	const char *name = option_find(table->options, "stream_server");
	ForeignServer *server = name != NULL
								? GetForeignServerByName(name, false)
								: GetForeignServer(GetForeignTable(table->relid)->serverid);

	if (!server_is_olap(server->serverid) || option_find(server->options, "brokers") == NULL)
		ereport(ERROR, (errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
						errmsg("server \"%s\" has no Kafka brokers", server->servername),
						errhint("Create a server of olap_fdw with the option \"brokers\", and name "
								"it in SERVER or in the option \"stream_server\".")));
	return server;
}

bool
may_use_server(Oid role, const ForeignServer *server)
{
#if PG_VERSION_NUM >= 160000
	return object_aclcheck(ForeignServerRelationId, server->serverid, role, ACL_USAGE) ==
		   ACLCHECK_OK;
#else
	return pg_foreign_server_aclcheck(server->serverid, role, ACL_USAGE) == ACLCHECK_OK;
#endif
}
