/* The rows of olap.tables, olap.segments and olap.columns. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "admin/segment_time.h"
#include "admin/visibility.h"
#include "bridge/error.h"
#include "bridge/settings.h"
#include "store/options.h"
#include "store/segment_list.h"

PG_FUNCTION_INFO_V1(olap_list_tables);
PG_FUNCTION_INFO_V1(olap_list_segments);
PG_FUNCTION_INFO_V1(olap_list_columns);

static void
add_table(ReturnSetInfo *result, Relation relation, const Table *table)
{
	const SegmentList *list = segment_list_read(table, GetActiveSnapshot());
	Datum values[] = {
		ObjectIdGetDatum(table->relid),
		Int64GetDatum(list->row_count),
		Int64GetDatum(list->count),
		Int64GetDatum(list->stored_bytes),
		Int64GetDatum(olap_cached_bytes(table->engine.database, table->engine.relation)),
	};
	bool nulls[lengthof(values)] = {false};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

Datum
olap_list_tables(PG_FUNCTION_ARGS)
{
	settings_apply();
	return list_visible_tables(fcinfo, false, add_table);
}

static Datum
as_timestamptz(const OlapTable *table, const SegmentInfo *info, int64 time)
{
	return TimestampTzGetDatum(info->has_time ? segment_time(table, time) : 0);
}

static void
add_segments(ReturnSetInfo *result, Relation relation, const Table *table)
{
	const SegmentList *list = segment_list_read(table, GetActiveSnapshot());

	for (int i = 0; i < list->count; i++)
	{
		const SegmentInfo *info = &list->infos[i];
		Datum values[] = {
			ObjectIdGetDatum(table->relid),
			Int64GetDatum(list->segments[i].id),
			CStringGetTextDatum(info->sealed ? "sealed" : "open"),
			Int64GetDatum(info->row_count),
			Int64GetDatum(info->deleted_rows),
			Int64GetDatum(info->stored_bytes),
			TimestampTzGetDatum(info->created),
			as_timestamptz(&table->engine, info, info->min_time),
			as_timestamptz(&table->engine, info, info->max_time),
		};
		bool nulls[lengthof(values)] = {false};

		nulls[lengthof(values) - 2] = nulls[lengthof(values) - 1] = !info->has_time;
		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
}

Datum
olap_list_segments(PG_FUNCTION_ARGS)
{
	return list_visible_tables(fcinfo, false, add_segments);
}

static const char *
index_name(uint32 bit)
{
	for (int i = 0; index_names[i] != NULL; i++)
	{
		if (bit == 1U << i)
			return index_names[i];
	}
	return NULL;
}

static Datum
names_of_bits(uint32 bits, const char *(*name_of)(uint32 bit))
{
	ArrayBuildState *names = initArrayResult(TEXTOID, CurrentMemoryContext, false);

	for (uint32 bit = 1; bit != 0; bit <<= 1)
	{
		if ((bits & bit) != 0 && name_of(bit) != NULL)
			accumArrayResult(names, CStringGetTextDatum(name_of(bit)), false, TEXTOID,
							 CurrentMemoryContext);
	}
	return makeArrayResult(names, CurrentMemoryContext);
}

static void
add_columns(ReturnSetInfo *result, Relation relation, const Table *table)
{
	const SegmentList *list = segment_list_read(table, GetActiveSnapshot());
	OlapColumnUsage *usage = palloc0(table->engine.column_count * sizeof(OlapColumnUsage));
	OlapError error;

	for (int i = 0; i < list->count; i++)
	{
		if (!olap_segment_add_usage(&table->engine, &list->segments[i], usage, &error))
			raise_engine_error(&error);
	}
	for (int i = 0; i < table->engine.column_count; i++)
	{
		Datum values[] = {
			ObjectIdGetDatum(table->relid),
			DirectFunctionCall1(namein, CStringGetDatum(table->engine.columns[i].name)),
			names_of_bits(usage[i].encodings, olap_encoding_name),
			names_of_bits(indexes_as_named(usage[i].indexes), index_name),
			Int64GetDatum(usage[i].stored_bytes),
			Int64GetDatum(usage[i].index_bytes),
		};
		bool nulls[lengthof(values)] = {false};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
}

Datum
olap_list_columns(PG_FUNCTION_ARGS)
{
	return list_visible_tables(fcinfo, false, add_columns);
}
