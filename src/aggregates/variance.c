/* The variance of integers or numerics, digit for digit, from the sums of several partitions. */
#include "postgres.h"

#include "fmgr.h"
#include "utils/builtins.h"

#include "bridge/error.h"

PG_FUNCTION_INFO_V1(olap_variance_of_sums);

static const char *
numeric_text(Datum number)
{
	return DatumGetCString(DirectFunctionCall1(numeric_out, number));
}

Datum
olap_variance_of_sums(PG_FUNCTION_ARGS)
{
	OlapMoments moments = {
		.count = Max(PG_GETARG_INT64(0), 0),
		.sum = numeric_text(PG_GETARG_DATUM(1)),
		.sum_of_squares = numeric_text(PG_GETARG_DATUM(2)),
	};
	char *result = palloc(OLAP_MAX_VARIANCE_TEXT);
	OlapError error;

	if (!olap_variance(moments, PG_GETARG_BOOL(3), PG_GETARG_BOOL(4), result, &error))
		raise_engine_error(&error);
	if (result[0] == '\0')
		PG_RETURN_NULL();
	return DirectFunctionCall3(numeric_in, CStringGetDatum(result), ObjectIdGetDatum(InvalidOid),
							   Int32GetDatum(-1));
}
