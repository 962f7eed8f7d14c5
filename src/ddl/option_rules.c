#include "postgres.h"

#include "catalog/pg_attribute.h"
#include "catalog/pg_foreign_server.h"
#include "catalog/pg_foreign_table.h"
#include "catalog/pg_user_mapping.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "pgtime.h"
#include "utils/builtins.h"

#include "bridge/error.h"
#include "ddl/option_rules.h"
#include "modify/retention.h"
#include "star/syntax.h"
#include "store/format_options.h"
#include "store/options.h"
#include "store/stream_options.h"
#include "terms/column.h"

#define MAX_TOPIC_LENGTH 249
#define TOPIC_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

#define ON_TABLE ForeignTableRelationId
#define ON_COLUMN AttributeRelationId
#define ON_SERVER ForeignServerRelationId
#define ON_MAPPING UserMappingRelationId

typedef struct OptionRule
{
	const char *name;
	Oid catalog;
	void (*check)(const char *name, const char *value);
	bool internal; /* never suggested */
} OptionRule;

static void
check_not_empty(const char *name, const char *value)
{
	if (option_trim(value)[0] == '\0')
		ereport(ERROR, (errmsg_invalid_option(name, value), errhint("It must not be empty.")));
}

static void
check_names(const char *name, const char *value)
{
	option_parse_names(name, value);
}

static void
check_one_name(const char *name, const char *value)
{
	if (list_length(option_parse_names(name, value)) != 1)
		ereport(ERROR, (errmsg_invalid_option(name, value), errhint("Give one column.")));
}

static void
check_time_zone(const char *name, const char *value)
{
	pg_tz *zone = pg_tzset(option_trim(value));

	if (zone == NULL || !pg_tz_acceptable(zone))
		ereport(ERROR, (errmsg_invalid_option(name, value),
						errhint("Give a name from pg_timezone_names, such as 'Europe/Paris'.")));
}

static void
check_duration(const char *name, const char *value)
{
	option_parse_duration(name, value);
}

static void
check_id(const char *name, const char *value)
{
	option_parse_count(name, value, 0, PG_INT32_MAX);
}

/* For the options that have a parser of their own. */
#define DEFINE_CHECK(option)                                                                       \
	static void check_##option(const char *name, const char *value)                                \
	{                                                                                              \
		option_parse_##option(value);                                                              \
	}
DEFINE_CHECK(storage_id)
DEFINE_CHECK(segment_size)
DEFINE_CHECK(segment_rows)
DEFINE_CHECK(partitions)
DEFINE_CHECK(encoding)
DEFINE_CHECK(format)
DEFINE_CHECK(csv_delimiter)
DEFINE_CHECK(time_unit)
DEFINE_CHECK(decimal_format)
DEFINE_CHECK(indexes)
DEFINE_CHECK(text_config)
DEFINE_CHECK(missing)
DEFINE_CHECK(topic_partitions)
DEFINE_CHECK(max_rows_per_second)
DEFINE_CHECK(max_rejected)
DEFINE_CHECK(on_error)
DEFINE_CHECK(security_protocol)
DEFINE_CHECK(sasl_mechanism)

static void
check_star_tree(const char *name, const char *value)
{
	star_parse(value);
}

static void
check_leaf_rows(const char *name, const char *value)
{
	star_parse_leaf_rows(value);
}

static void
check_topic(const char *name, const char *value)
{
	size_t length = strlen(value);

	if (length == 0 || length > MAX_TOPIC_LENGTH || strspn(value, TOPIC_CHARACTERS) != length)
		ereport(ERROR, (errmsg_invalid_option(name, value),
						errhint("A topic's name has 1 to %d letters, digits, dots, underscores and "
								"hyphens, and no spaces.",
								MAX_TOPIC_LENGTH)));
}

static void
check_start_from(const char *name, const char *value)
{
	OlapStart start;
	TimestampTz time;

	if (!option_parse_start(name, value, &start, &time))
		ereport(ERROR, (errmsg_invalid_option(name, value),
						errhint("Give earliest, latest or a timestamp.")));
}

static void
check_any_text(const char *name, const char *value)
{
}

static void
check_schema_registry(const char *name, const char *value)
{
	OlapError error;

	if (!olap_registry_check_urls(value, &error))
		raise_engine_error(&error);
}

static void
check_source(const char *name, const char *value)
{
	check_not_empty(name, value);
	if (value[0] == '.' || value[strlen(value) - 1] == '.' || strstr(value, "..") != NULL)
		ereport(ERROR, (errmsg_invalid_option(name, value),
						errhint("Give field names separated by dots, such as 'user.id'.")));
}

static void
check_kafka_property(const char *name, const char *value)
{
	OlapError error;

	if (!olap_kafka_check_property(&(OlapProperty){name, value}, &error))
		raise_engine_error(&error);
}

/* Any change to such a server needs a superuser, or its owner could aim the key elsewhere. */
static void
check_file(const char *name, const char *value)
{
	if (!superuser())
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
						errmsg("only a superuser may create or alter a server with the option "
							   "\"%s\", which names a file",
							   name)));
	check_not_empty(name, value);
}

static const OptionRule rules[] = {
	{"time_column", ON_TABLE, check_one_name},
	{"time_zone", ON_TABLE, check_time_zone},
	{"sort_by", ON_TABLE, check_names},
	{"segment_size", ON_TABLE, check_segment_size},
	{"segment_rows", ON_TABLE, check_segment_rows},
	{"seal_after", ON_TABLE, check_duration},
	{OPTION_STAR_TREE, ON_TABLE, check_star_tree},
	{OPTION_LEAF_ROWS, ON_TABLE, check_leaf_rows},
	{"topic", ON_TABLE, check_topic},
	{"topic_partitions", ON_TABLE, check_topic_partitions},
	{"max_rows_per_second", ON_TABLE, check_max_rows_per_second},
	{"max_rejected", ON_TABLE, check_max_rejected},
	{"stream_server", ON_TABLE, check_not_empty},
	{"format", ON_TABLE, check_format},
	{"csv_columns", ON_TABLE, check_names},
	{"csv_delimiter", ON_TABLE, check_csv_delimiter},
	{"csv_null", ON_TABLE, check_any_text},
	{"start_from", ON_TABLE, check_start_from},
	{"on_error", ON_TABLE, check_on_error},
	{"flush_interval", ON_TABLE, check_duration},
	{OPTION_STORAGE_ID, ON_TABLE, check_storage_id, .internal = true},
	{OPTION_LAST_COLUMN_ID, ON_TABLE, check_id, .internal = true},
	{"partition_by", ON_TABLE, check_one_name},
	{"partitions", ON_TABLE, check_partitions},
	{"retention", ON_TABLE, retention_check},
	{"tablespace", ON_TABLE, check_not_empty},
	{"primary_key", ON_TABLE, check_names},
	{"version_column", ON_TABLE, check_one_name},
	{"delete_column", ON_TABLE, check_one_name},
	{"tombstone_retention", ON_TABLE, retention_check},

	{"index", ON_COLUMN, check_indexes},
	{OPTION_TEXT_CONFIG, ON_COLUMN, check_text_config},
	{"encoding", ON_COLUMN, check_encoding},
	{"source", ON_COLUMN, check_source},
	{"time_unit", ON_COLUMN, check_time_unit},
	{"decimal_format", ON_COLUMN, check_decimal_format},
	{OPTION_COLUMN_ID, ON_COLUMN, check_id, .internal = true},
	{OPTION_MISSING, ON_COLUMN, check_missing, .internal = true},

	{"brokers", ON_SERVER, check_not_empty},
	{"schema_registry", ON_SERVER, check_schema_registry},
	{"security_protocol", ON_SERVER, check_security_protocol},
	{"sasl_mechanism", ON_SERVER, check_sasl_mechanism},
	{"ssl_ca_location", ON_SERVER, check_file},
	{"ssl_certificate_location", ON_SERVER, check_file},
	{"ssl_key_location", ON_SERVER, check_file},
	{"ssl_crl_location", ON_SERVER, check_file},

	{"username", ON_MAPPING, check_not_empty},
	{"password", ON_MAPPING, check_not_empty},
	{"ssl_key_password", ON_MAPPING, check_not_empty},
	{"registry_username", ON_MAPPING, check_not_empty},
	{"registry_password", ON_MAPPING, check_not_empty},
};

static const char *
object_kind(Oid catalog)
{
	switch (catalog)
	{
		case ON_TABLE:
			return "table";
		case ON_COLUMN:
			return "column";
		case ON_SERVER:
			return "server";
		case ON_MAPPING:
			return "user mapping";
		default:
			return "wrapper";
	}
}

static void
refuse_unknown(const char *name, Oid catalog, const OptionRule *elsewhere)
{
	const char *choices[lengthof(rules) + 1] = {NULL};
	int count = 0;

	for (size_t i = 0; i < lengthof(rules); i++)
	{
		if (rules[i].catalog == catalog && !rules[i].internal)
			choices[count++] = rules[i].name;
	}
	ereport(ERROR, (errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
					errmsg("invalid %s option \"%s\"", object_kind(catalog), name),
					elsewhere != NULL
						? errhint("It is an option of a %s.", object_kind(elsewhere->catalog))
						: errhint_nearest(name, choices)));
}

static const OptionRule *
find_rule(const char *name)
{
	static const OptionRule kafka_property = {"", ON_SERVER, check_kafka_property};

	if (olap_kafka_property_is_allowed(name))
		return &kafka_property;

	for (size_t i = 0; i < lengthof(rules); i++)
	{
		if (strcmp(rules[i].name, name) == 0)
			return &rules[i];
	}
	return NULL;
}

/* The log would quote a failed statement, and with it a password that was meant for a mapping. */
static void
hide_statement(void *catalog)
{
	errhidestmt(*(Oid *) catalog == ON_MAPPING || *(Oid *) catalog == ON_SERVER);
}

void
options_validate(List *options, Oid catalog)
{
	ErrorContextCallback context = {error_context_stack, hide_statement, &catalog};
	ListCell *cell;

	error_context_stack = &context;
	foreach(cell, options)
	{
		DefElem *option = lfirst_node(DefElem, cell);
		const OptionRule *rule = find_rule(option->defname);

		if (rule == NULL || rule->catalog != catalog)
			refuse_unknown(option->defname, catalog, rule);
		else
			rule->check(option->defname, defGetString(option));
	}
	error_context_stack = context.previous;
}
