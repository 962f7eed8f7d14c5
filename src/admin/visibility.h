/* Which tables the olap views show. */
#pragma once

#include "funcapi.h"

#include "store/table.h"

/* Adds one table's rows to the result, with tuplestore_putvalues(). */
typedef void (*TableRowsFunction)(ReturnSetInfo *result, Relation relation, const Table *table);

/*
 * The body of a set-returning function over all olap tables that have their stores and that the
 * user may read whole, or with `owned_only`, owns.
 */
extern Datum list_visible_tables(FunctionCallInfo fcinfo, bool owned_only,
								 TableRowsFunction add_rows);
