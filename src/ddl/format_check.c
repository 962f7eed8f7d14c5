#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "ddl/definition.h"
#include "ddl/format_check.h"
#include "store/format_options.h"

static void
require_format(bool has_it, List *options, const char *option, const char *format)
{
	if (!has_it && option_find(options, option) != NULL)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("option \"%s\" needs format \"%s\"", option, format));
}

static void
require_type(bool has_it, const Table *table, int position, const char *option, const char *hint)
{
	if (!has_it && option_find(table->columns[position].options, option) != NULL)
		definition_refuse_type(table, position, option, hint);
}

static void
check_column(const Table *table, int position, bool is_debezium)
{
	const TableColumn *column = &table->columns[position];
	const char *decimals = option_find(column->options, "decimal_format");
	bool is_base64 =
		decimals != NULL && option_parse_decimal_format(decimals) == OLAP_DECIMAL_BASE64;
	Oid type;
	int32 typmod;
	Oid collation;
	char delimiter;

	get_atttypetypmodcoll(table->relid, column->attnum, &type, &typmod, &collation);
	type = scalar_type_of(type, &typmod, &delimiter);
	require_type(type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID ||
					 (type == TIMEOID && is_debezium),
				 table, position, "time_unit", "It needs a date, timestamp or timestamptz.");
	require_format(is_debezium, column->options, "decimal_format", "debezium");
	require_type(type == INT2OID || type == INT4OID || type == INT8OID ||
					 (type == NUMERICOID && typmod >= 0) ||
					 (!is_base64 && (type == NUMERICOID || type == FLOAT4OID || type == FLOAT8OID)),
				 table, position, "decimal_format",
				 "It needs a number; for base64, one that is declared with the source's scale.");
}

static void
check_change_events(const Table *table)
{
	static const char *const needless[] = {"version_column", "delete_column"};

	if (table->key == NULL)
		ereport(ERROR, errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
				errmsg("format \"debezium\" needs option \"primary_key\""),
				errhint("Name the columns of the source table's key."));
	for (int i = 0; i < table->key->column_count; i++)
	{
		if (get_attgenerated(table->relid, table->columns[table->key->columns[i]].attnum))
			ereport(
				ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
				errmsg("format \"debezium\" cannot have a generated column in its primary_key"));
	}
	for (size_t i = 0; i < lengthof(needless); i++)
	{
		if (option_find(table->options, needless[i]) != NULL)
			ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
					errmsg("option \"%s\" does not apply to format \"debezium\"", needless[i]),
					errhint("Change events carry their own order and deletes."));
	}
}

void
format_check(const Table *table)
{
	static const char *const csv_options[] = {"csv_columns", "csv_delimiter", "csv_null"};
	OlapFormat format = options_format(table->options);

	for (size_t i = 0; i < lengthof(csv_options); i++)
		require_format(format == OLAP_FORMAT_CSV, table->options, csv_options[i], "csv");
	if (format == OLAP_FORMAT_DEBEZIUM)
		check_change_events(table);
	for (int i = 0; i < table->engine.column_count; i++)
		check_column(table, i, format == OLAP_FORMAT_DEBEZIUM);
}

void
format_check_server(const Table *table, const ForeignServer *server)
{
	OlapFormat format = options_format(table->options);

	if ((format == OLAP_FORMAT_AVRO || format == OLAP_FORMAT_PROTOBUF) &&
		option_find(server->options, "schema_registry") == NULL)
		ereport(ERROR, errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
				errmsg("format \"%s\" needs option \"schema_registry\" of server \"%s\"",
					   option_find(table->options, "format"), server->servername));
}
