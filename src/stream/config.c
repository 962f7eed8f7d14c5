#include "postgres.h"

#include "access/reloptions.h"
#include "catalog/pg_foreign_server.h"
#include "catalog/pg_foreign_table.h"
#include "commands/defrem.h"
#include "common/int.h"
#include "foreign/foreign.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "store/options.h"
#include "stream/config.h"

#define UNIX_EPOCH_MS ((int64) (UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * SECS_PER_DAY * 1000)

int64
kafka_time_from(TimestampTz time)
{
	return time / 1000 - UNIX_EPOCH_MS;
}

bool
kafka_time_to(int64 milliseconds, TimestampTz *time)
{
	return milliseconds >= 0 && !pg_mul_s64_overflow(milliseconds + UNIX_EPOCH_MS, 1000, time) &&
		   IS_VALID_TIMESTAMP(*time);
}

bool
table_has_topic(Oid relid)
{
	HeapTuple row = SearchSysCache1(FOREIGNTABLEREL, ObjectIdGetDatum(relid));
	bool isnull;

	if (!HeapTupleIsValid(row))
		return false;

	Datum options = SysCacheGetAttr(FOREIGNTABLEREL, row, Anum_pg_foreign_table_ftoptions, &isnull);
	bool found = !isnull && option_find(untransformRelOptions(options), "topic") != NULL;

	ReleaseSysCache(row);
	return found;
}

/* The right can be revoked, or the table given away, after the option was checked. */
static ForeignServer *
usable_server(const Table *table)
{
	const char *name = option_find(table->options, "stream_server");
	ForeignServer *server = name != NULL
								? GetForeignServerByName(name, false)
								: GetForeignServer(GetForeignTable(table->relid)->serverid);
#if PG_VERSION_NUM >= 160000
	AclResult right =
		object_aclcheck(ForeignServerRelationId, server->serverid, table->owner, ACL_USAGE);
#else
	AclResult right = pg_foreign_server_aclcheck(server->serverid, table->owner, ACL_USAGE);
#endif

	if (right != ACLCHECK_OK)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("the owner of table \"%s\" needs USAGE on foreign server \"%s\"",
					   table->engine.name, server->servername));
	return server;
}

static void
read_server(const ForeignServer *server, OlapConsumerOptions *consumer)
{
	OlapProperty *properties = palloc(sizeof(OlapProperty) * list_length(server->options));
	ListCell *cell;

	consumer->brokers = option_find(server->options, "brokers");
	if (consumer->brokers == NULL || !server_is_olap(server->serverid))
		ereport(ERROR, errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
				errmsg("server \"%s\" is not an olap_fdw server with the option \"brokers\"",
					   server->servername));
	foreach(cell, server->options)
	{
		DefElem *option = lfirst(cell);

		if (olap_kafka_property_is_allowed(option->defname))
			properties[consumer->property_count++] =
				(OlapProperty){option->defname, defGetString(option)};
	}
	consumer->properties = properties;
}

static void
read_start(const char *value, OlapConsumerOptions *consumer)
{
	if (value == NULL || pg_strcasecmp(option_trim(value), "earliest") == 0)
		consumer->start = OLAP_START_EARLIEST;
	else if (pg_strcasecmp(option_trim(value), "latest") == 0)
		consumer->start = OLAP_START_LATEST;
	else
	{
		Datum time = DirectFunctionCall3(timestamptz_in, CStringGetDatum(value),
										 ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

		consumer->start = OLAP_START_AT_TIME;
		consumer->start_time = kafka_time_from(DatumGetTimestampTz(time));
	}
}

static char *
make_signature(const OlapConsumerOptions *consumer, const char *start)
{
	StringInfoData signature;

	initStringInfo(&signature);
	appendStringInfo(&signature, "%s\n%s\n%s", consumer->brokers, consumer->topic,
					 start != NULL ? start : "");
	for (int i = 0; i < consumer->property_count; i++)
		appendStringInfo(&signature, "\n%s=%s", consumer->properties[i].name,
						 consumer->properties[i].value);
	return signature.data;
}

StreamConfig *
stream_config_read(const Table *table)
{
	static const char *const on_error_names[] = {"reject", "stop", NULL};
	StreamConfig *config = palloc0(sizeof(StreamConfig));
	const char *zone = option_find(table->options, "time_zone");
	const char *start = option_find(table->options, "start_from");
	const char *on_error = option_find(table->options, "on_error");

	if (zone != NULL)
		set_config_option("timezone", option_trim(zone), PGC_USERSET, PGC_S_SESSION,
						  GUC_ACTION_SAVE, true, ERROR, false);
	config->consumer.topic = option_find(table->options, "topic");
	read_server(usable_server(table), &config->consumer);
	read_start(start, &config->consumer);
	config->has_start = start != NULL;
	config->stop_on_error =
		on_error != NULL && option_parse_choice("on_error", on_error, on_error_names) == 1;
	config->signature = make_signature(&config->consumer, start);
	return config;
}
