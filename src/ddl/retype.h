/*
 * ALTER COLUMN TYPE, for which PostgreSQL changes only a foreign table's catalogs. As on a heap
 * table, the rows are written again into new storage unless their bytes would stay the same.
 */
#pragma once

#include "nodes/parsenodes.h"

#include "ddl/alter.h"

typedef struct ConvertedRows ConvertedRows;

/*
 * Before the statement: notes in `before` how its AT_AlterColumnType commands compute the columns.
 * Those that need a rewrite lose their ids, so that nothing can use the rows until retype_write().
 */
extern void retype_prepare(TableBefore *before, const char *query_text);

/*
 * PostgreSQL refuses USING for a foreign table. Returns the commands without it, or NIL if they
 * have none. Raises an error unless the statement changes `table` alone.
 */
extern List *retype_hide_using(List *commands, Oid target, const Table *table);

/* After the statement: the converted rows, or NULL if the stored ones can stay. */
extern ConvertedRows *retype_read(const TableBefore *before);

/* Replaces the table's rows by those, and frees them. Added columns must be complete by now. */
extern void retype_write(const TableBefore *before, ConvertedRows *converted);
