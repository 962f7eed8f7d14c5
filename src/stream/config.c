#include "postgres.h"

#include "catalog/pg_user_mapping.h"
#include "commands/defrem.h"
#include "common/int.h"
#include "foreign/foreign.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "store/lifecycle.h"
#include "store/options.h"
#include "store/stream_options.h"
#include "stream/config.h"

#define DEFAULT_MAX_REJECTED 100000
/* The protocol, three for SASL and five for TLS. */
#define MAX_SECURITY_PROPERTIES 9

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
	return table_option_of(relid, "topic") != NULL;
}

/* The right can be revoked, or the table given away, after the option was checked. */
static ForeignServer *
usable_server(const Table *table)
{
	ForeignServer *server = table_stream_server(table);

	if (!may_use_server(table->owner, server))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("the owner of table \"%s\" needs USAGE on foreign server \"%s\"",
					   table->engine.name, server->servername));
	return server;
}

/* The owner's own mapping, or else the public one. */
static List *
read_credentials(Oid owner, Oid server)
{
	bool exists = SearchSysCacheExists2(USERMAPPINGUSERSERVER, owner, server) ||
				  SearchSysCacheExists2(USERMAPPINGUSERSERVER, InvalidOid, server);

	return exists ? GetUserMapping(owner, server)->options : NIL;
}

/* Leaves out one without a value. */
static void
add_property(OlapConsumerOptions *consumer, const char *name, const char *value)
{
	if (value != NULL)
		unconstify(OlapProperty *, consumer->properties)[consumer->property_count++] =
			(OlapProperty){name, value};
}

/* Returns whether the server names a file. */
static bool
add_tls_properties(StreamConfig *config)
{
	static const char *const files[][2] = {
		{"ssl.ca.location", "ssl_ca_location"},
		{"ssl.certificate.location", "ssl_certificate_location"},
		{"ssl.crl.location", "ssl_crl_location"},
		{"ssl.key.location", "ssl_key_location"},
	};
	OlapConsumerOptions *consumer = &config->consumer;
	int before = consumer->property_count;

	for (size_t i = 0; i < lengthof(files); i++)
		add_property(consumer, files[i][0], option_find(config->server_options, files[i][1]));
	if (consumer->property_count == before)
		return false;
	add_property(consumer, "ssl.key.password",
				 option_find(config->credentials, "ssl_key_password"));
	return true;
}

static void
add_sasl_properties(StreamConfig *config, const char *server_name)
{
	const char *mechanism = option_find(config->server_options, "sasl_mechanism");
	const char *username = option_find(config->credentials, "username");
	const char *password = option_find(config->credentials, "password");

	if (username == NULL || password == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
				errmsg("the table's owner needs a user mapping for server \"%s\", with the options "
					   "\"username\" and \"password\"",
					   server_name));
	if (mechanism != NULL)
		add_property(&config->consumer, "sasl.mechanism", option_parse_sasl_mechanism(mechanism));
	add_property(&config->consumer, "sasl.username", username);
	add_property(&config->consumer, "sasl.password", password);
}

/* Unless the server says otherwise, any sign of security means TLS. */
static void
add_security_properties(StreamConfig *config, const char *server_name)
{
	const char *protocol = option_find(config->server_options, "security_protocol");
	bool names_files = add_tls_properties(config);

	if (protocol != NULL)
		protocol = option_parse_security_protocol(protocol);
	else if (option_find(config->server_options, "sasl_mechanism") != NULL ||
			 option_find(config->credentials, "password") != NULL)
		protocol = "sasl_ssl";
	else
		protocol = names_files ? "ssl" : "plaintext";
	add_property(&config->consumer, "security.protocol", protocol);
	if (strstr(protocol, "sasl") != NULL)
		add_sasl_properties(config, server_name);
}

static void
read_server(const Table *table, StreamConfig *config)
{
	const ForeignServer *server = usable_server(table);
	OlapConsumerOptions *consumer = &config->consumer;
	ListCell *cell;

	consumer->brokers = option_find(server->options, "brokers");
	config->server_options = server->options;
	config->credentials = read_credentials(table->owner, server->serverid);
	consumer->properties =
		palloc(sizeof(OlapProperty) * (list_length(server->options) + MAX_SECURITY_PROPERTIES));
	foreach(cell, server->options)
	{
		DefElem *option = lfirst(cell);

		if (olap_kafka_property_is_allowed(option->defname))
			add_property(consumer, option->defname, defGetString(option));
	}
	add_security_properties(config, server->servername);
}

bool
stream_config_read_start(const char *name, const char *value, OlapConsumerOptions *consumer)
{
	TimestampTz time = 0;

	if (!option_parse_start(name, value, &consumer->start, &time))
		return false;
	if (consumer->start == OLAP_START_AT_TIME)
		consumer->start_time = kafka_time_from(time);
	return true;
}

static char *
make_signature(const OlapConsumerOptions *consumer, const char *start)
{
	StringInfoData signature;

	initStringInfo(&signature);
	appendStringInfo(&signature, "%s\n%s\n%s", consumer->brokers, consumer->topic,
					 start != NULL ? start : "");
	for (int i = 0; i < consumer->partitions.count; i++)
		appendStringInfo(&signature, "\n%d-%d", consumer->partitions.ranges[i].first,
						 consumer->partitions.ranges[i].last);
	for (int i = 0; i < consumer->property_count; i++)
		appendStringInfo(&signature, "\n%s=%s", consumer->properties[i].name,
						 consumer->properties[i].value);
	return signature.data;
}

StreamConfig *
stream_config_read(const Table *table)
{
	StreamConfig *config = palloc0(sizeof(StreamConfig));
	const char *zone = option_find(table->options, "time_zone");
	const char *start = option_find(table->options, "start_from");
	const char *on_error = option_find(table->options, "on_error");
	const char *max_rejected = option_find(table->options, "max_rejected");

	if (zone != NULL)
		set_config_option("timezone", option_trim(zone), PGC_USERSET, PGC_S_SESSION,
						  GUC_ACTION_SAVE, true, ERROR, false);
	config->consumer.topic = option_find(table->options, "topic");
	config->consumer.partitions = options_topic_partitions(table->options);
	read_server(table, config);
	stream_config_read_start("start_from", start != NULL ? start : "earliest", &config->consumer);
	config->has_start = start != NULL;
	config->stop_on_error = on_error != NULL ? option_parse_on_error(on_error) : table->key != NULL;
	config->max_rejected =
		max_rejected != NULL ? option_parse_max_rejected(max_rejected) : DEFAULT_MAX_REJECTED;
	config->signature = make_signature(&config->consumer, start);
	return config;
}
