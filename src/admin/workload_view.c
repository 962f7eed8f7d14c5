/* The rows of olap.workload, and olap.reset_workload(). */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "datatype/timestamp.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "admin/visibility.h"
#include "stream/targets.h"
#include "workload/counters.h"

PG_FUNCTION_INFO_V1(olap_list_workload);
PG_FUNCTION_INFO_V1(olap_reset_workload);

/* A shape that names a dropped column cannot run again, and is left out. */
static void
add_shape(ReturnSetInfo *result, const Table *table, const ShapeCounts *counts)
{
	const QueryShape *shape = &counts->shape;
	Datum columns[MAX_SHAPE_USES];
	Datum uses[MAX_SHAPE_USES];

	for (int i = 0; i < shape->count; i++)
	{
		int position = table_column_position(table, shape->uses[i].attnum);

		if (position < 0)
			return;
		columns[i] =
			DirectFunctionCall1(namein, CStringGetDatum(table->engine.columns[position].name));
		uses[i] = CStringGetTextDatum(column_use_names[shape->uses[i].use]);
	}

	Datum values[] = {
		ObjectIdGetDatum(table->relid),
		Int64GetDatum(counts->hash),
		PointerGetDatum(
			construct_array(columns, shape->count, NAMEOID, NAMEDATALEN, false, TYPALIGN_CHAR)),
		PointerGetDatum(construct_array(uses, shape->count, TEXTOID, -1, false, TYPALIGN_INT)),
		BoolGetDatum(shape->fits_star_tree),
		Int64GetDatum(counts->queries),
		Int64GetDatum(counts->star_tree_queries),
		Float8GetDatum((double) counts->microseconds / USECS_PER_SEC),
		Float8GetDatum((double) counts->rows_passed / (double) Max(counts->table_rows, 1)),
	};
	bool nulls[lengthof(values)] = {[lengthof(values) - 1] = counts->table_rows == 0};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

static void
add_shapes(ReturnSetInfo *result, Relation relation, const Table *table)
{
	ListCell *cell;

	foreach(cell, workload_of(table->relid))
		add_shape(result, table, lfirst(cell));
}

Datum
olap_list_workload(PG_FUNCTION_ARGS)
{
	return list_visible_tables(fcinfo, false, add_shapes);
}

Datum
olap_reset_workload(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	foreach(cell, target_tables(PG_GETARG_OID(0), TARGET_OWNER, AccessShareLock))
		workload_forget(lfirst_oid(cell));
	PG_RETURN_VOID();
}
