#include "postgres.h"

#include "utils/lsyscache.h"

#include "store/format_options.h"

OlapFormat
option_parse_format(const char *value)
{
	/* In the order of OlapFormat. */
	static const char *const names[] = {"json", "csv", "avro", "protobuf", "debezium", NULL};

	return option_parse_choice("format", value, names);
}

char
option_parse_csv_delimiter(const char *value)
{
	if (strcmp(value, "\\t") == 0 || pg_strcasecmp(value, "tab") == 0)
		return '\t';
	if (strlen(value) != 1 || IS_HIGHBIT_SET(value[0]) || strchr("\"\r\n", value[0]) != NULL)
		ereport(ERROR, errmsg_invalid_option("csv_delimiter", value),
				errhint("Give 'tab', or one ASCII character other than a quote or a line end."));
	return value[0];
}

OlapTimeUnit
option_parse_time_unit(const char *value)
{
	/* In the order of OlapTimeUnit. */
	static const char *const units[] = {"days", "s", "ms", "us", "ns", NULL};

	return OLAP_TIME_UNIT_DAYS + option_parse_choice("time_unit", value, units);
}

OlapDecimalFormat
option_parse_decimal_format(const char *value)
{
	static const char *const names[] = {"text", "base64", NULL};

	return OLAP_DECIMAL_TEXT + option_parse_choice("decimal_format", value, names);
}

OlapFormat
options_format(List *options)
{
	const char *format = option_find(options, "format");

	return format != NULL ? option_parse_format(format) : OLAP_FORMAT_JSON;
}

Oid
scalar_type_of(Oid type, int32 *typmod, char *array_delimiter)
{
	Oid base = getBaseTypeAndTypmod(type, typmod);
	Oid element = get_element_type(base);
	int16 length;
	bool by_value;
	char alignment;
	Oid parameter;
	Oid function;

	*array_delimiter = '\0';
	if (!OidIsValid(element) || get_array_type(element) != base)
		return base;
	get_type_io_data(element, IOFunc_input, &length, &by_value, &alignment, array_delimiter,
					 &parameter, &function);
	return getBaseTypeAndTypmod(element, typmod);
}
