#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "pgtime.h"
#include "utils/rel.h"

#include "bridge/codec.h"
#include "store/format_options.h"
#include "stream/decoder_options.h"

static const char *
to_utf8(const char *text)
{
	return text == NULL ? NULL : pg_server_to_any(text, (int) strlen(text), PG_UTF8);
}

static void
describe_typmod(OlapStreamColumn *column, int32 typmod)
{
	column->precision = -1;
	if (typmod < 0)
		return;
	if (column->type == OLAP_TEXT)
		column->precision = typmod - VARHDRSZ;
	else if (column->type == OLAP_NUMERIC)
	{
		/* As in numeric.c: the precision above an 11-bit signed scale. */
		column->precision = (typmod - VARHDRSZ) >> 16;
		column->scale = (((typmod - VARHDRSZ) & 0x7ff) ^ 1024) - 1024;
	}
	else
		column->precision = typmod;
}

static void
describe_type(OlapStreamColumn *column, Oid type, int32 typmod)
{
	type = scalar_type_of(type, &typmod, &column->array_delimiter);
	column->type = codec_engine_type(type);
	describe_typmod(column, typmod);
	if (type == JSONOID || type == JSONBOID)
		column->syntax = OLAP_SYNTAX_JSON;
	else if (type == BYTEAOID)
		column->syntax = OLAP_SYNTAX_BYTEA;
	else if (type == TIMEOID)
		column->syntax = OLAP_SYNTAX_TIME_OF_DAY;
	else if (type == INTERVALOID)
		column->syntax = OLAP_SYNTAX_INTERVAL;
	else if (type == NAMEOID || type == CHAROID)
		column->max_bytes = type == NAMEOID ? NAMEDATALEN - 1 : 1;
}

static OlapStreamColumn
describe_column(const FormData_pg_attribute *attribute, List *options)
{
	const char *unit = option_find(options, "time_unit");
	const char *decimals = option_find(options, "decimal_format");
	OlapStreamColumn column = {0};

	if (!attribute->attgenerated)
		column.name = to_utf8(NameStr(attribute->attname));
	column.source = to_utf8(option_find(options, "source"));
	if (unit != NULL)
		column.time_unit = option_parse_time_unit(unit);
	if (decimals != NULL)
		column.decimal_format = option_parse_decimal_format(decimals);
	describe_type(&column, attribute->atttypid, attribute->atttypmod);
	return column;
}

static OlapCsvOptions
describe_csv(const Table *table)
{
	const char *delimiter = option_find(table->options, "csv_delimiter");
	const char *null_text = option_find(table->options, "csv_null");
	const char *list = option_find(table->options, "csv_columns");
	List *fields = list != NULL ? option_parse_names("csv_columns", list) : NIL;
	const char **names = palloc(sizeof(char *) * list_length(fields));

	for (int i = 0; i < list_length(fields); i++)
		names[i] = to_utf8(list_nth(fields, i));
	return (OlapCsvOptions){
		.delimiter = delimiter != NULL ? option_parse_csv_delimiter(delimiter) : ',',
		.null_text = null_text != NULL ? to_utf8(null_text) : "",
		.names = names,
		.name_count = list_length(fields),
	};
}

OlapDecoderOptions
decoder_options_for(Relation relation, const Table *table, const StreamConfig *config)
{
	int count = table->engine.column_count;
	OlapStreamColumn *columns = palloc(sizeof(OlapStreamColumn) * count);
	long zone_offset;

	for (int i = 0; i < count; i++)
		columns[i] =
			describe_column(TupleDescAttr(RelationGetDescr(relation), table->columns[i].attnum - 1),
							table->columns[i].options);
	for (int i = 0; table->key != NULL && i < table->key->column_count; i++)
		columns[table->key->columns[i]].is_key = true;
	return (OlapDecoderOptions){
		.columns = columns,
		.column_count = count,
		.zone_is_utc = pg_get_timezone_offset(session_timezone, &zone_offset) && zone_offset == 0,
		.database_is_utf8 = GetDatabaseEncoding() == PG_UTF8,
		.format = options_format(table->options),
		.csv = describe_csv(table),
		.registry.urls = option_find(config->server_options, "schema_registry"),
		.registry.username = to_utf8(option_find(config->credentials, "registry_username")),
		.registry.password = to_utf8(option_find(config->credentials, "registry_password")),
		.registry.ca_location = option_find(config->server_options, "ssl_ca_location"),
	};
}
