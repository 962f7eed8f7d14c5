/* olap.replace_range(). */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_type_d.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "modify/routine.h"
#include "store/batch_ranges.h"
#include "store/lifecycle.h"
#include "stream/targets.h"

PG_FUNCTION_INFO_V1(olap_replace_range);

/* The first value of the type that is not before `time`, as SQL compares them. */
static int64
first_value_from(TimestampTz time, OlapType type)
{
	if (type == OLAP_TIMESTAMPTZ)
		return time;
	if (type == OLAP_TIMESTAMP)
		return DatumGetTimestamp(
			DirectFunctionCall1(timestamptz_timestamp, TimestampTzGetDatum(time)));

	DateADT day = DatumGetDateADT(DirectFunctionCall1(timestamptz_date, TimestampTzGetDatum(time)));

	return day + (date_cmp_timestamptz_internal(day, time) < 0);
}

static const OlapColumn *
time_column_of(const Table *table)
{
	if (table->engine.time_column < 0)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("olap table \"%s\" has no time_column", table->engine.name)));
	return &table->engine.columns[table->engine.time_column];
}

static int64
delete_range(Oid relid, const OlapColumn *column, TimeRange range)
{
	bool is_date = column->type == OLAP_DATE;
	Oid type = is_date ? DATEOID : column->type == OLAP_TIMESTAMP ? TIMESTAMPOID : TIMESTAMPTZOID;
	Oid types[] = {type, type};
	Datum bounds[] = {is_date ? DateADTGetDatum((DateADT) range.from) : Int64GetDatum(range.from),
					  is_date ? DateADTGetDatum((DateADT) range.to) : Int64GetDatum(range.to)};
	const char *outer = delete_without_tombstones;
	const char *name = quote_identifier(column->name);
	const char *sql = psprintf(
		"DELETE FROM %s WHERE %s OPERATOR(pg_catalog.>=) $1 AND %s OPERATOR(pg_catalog.<) $2",
		quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)),
								   get_rel_name(relid)),
		name, name);

	SPI_connect();
	/* The batch takes over the range's keys, whatever its versions. */
	delete_without_tombstones = sql;
	PG_TRY();
	{
		if (SPI_execute_with_args(sql, lengthof(types), types, bounds, NULL, false, 0) !=
			SPI_OK_DELETE)
			elog(ERROR, "could not run: %s", sql);
	}
	PG_FINALLY();
	{
		delete_without_tombstones = outer;
	}
	PG_END_TRY();

	int64 count = (int64) SPI_processed;

	SPI_finish();
	return count;
}

static void
check_call(FunctionCallInfo fcinfo)
{
	PreventCommandIfReadOnly("olap.replace_range()");
	/* Were it strict, a NULL would delete nothing, and the load that follows would double rows. */
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1) || PG_ARGISNULL(2))
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
						errmsg("the arguments of olap.replace_range() must not be NULL"),
						errhint("Use '-infinity' or 'infinity' for an open end.")));
	if (PG_GETARG_TIMESTAMPTZ(1) >= PG_GETARG_TIMESTAMPTZ(2))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("the start of the range must be before its end")));
	if (IsolationUsesXactSnapshot())
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("olap.replace_range() needs isolation level READ COMMITTED"),
						errdetail("An older snapshot would miss the rows that were added last.")));
}

Datum
olap_replace_range(PG_FUNCTION_ARGS)
{
	const OlapColumn *first = NULL;
	TimeRange range = {0};
	ListCell *cell;

	check_call(fcinfo);
	/* The lock keeps out streams and other writers until the new rows are committed. */
	foreach(cell, target_tables(PG_GETARG_OID(0), TARGET_OWNER, ShareRowExclusiveLock))
	{
		Relation relation = table_open(lfirst_oid(cell), NoLock);
		const Table *table = table_describe(relation);
		const OlapColumn *column = time_column_of(table);

		if (first != NULL && strcmp(first->name, column->name) != 0)
			ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
							errmsg("the partitions of \"%s\" differ in their time_column",
								   get_rel_name(PG_GETARG_OID(0)))));
		first = column;
		range = (TimeRange){first_value_from(PG_GETARG_TIMESTAMPTZ(1), column->type),
							first_value_from(PG_GETARG_TIMESTAMPTZ(2), column->type)};
		stores_activate(table);
		batch_ranges_add(table, range);
		table_close(relation, NoLock);
	}
	if (first == NULL)
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("\"%s\" has no olap partition", get_rel_name(PG_GETARG_OID(0)))));
	PG_RETURN_INT64(delete_range(PG_GETARG_OID(0), first, range));
}
