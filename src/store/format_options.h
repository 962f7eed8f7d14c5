/* The options that say how to read a message. Each parser raises an error that names its option. */
#pragma once

#include "store/options.h"

extern OlapFormat option_parse_format(const char *value);
extern char option_parse_csv_delimiter(const char *value);
extern OlapTimeUnit option_parse_time_unit(const char *value);
extern OlapDecimalFormat option_parse_decimal_format(const char *value);

/* From a table's options. */
extern OlapFormat options_format(List *options);

/* The type of a column's values or array elements, below any domain. Updates the typmod. */
extern Oid scalar_type_of(Oid type, int32 *typmod, char *array_delimiter);
