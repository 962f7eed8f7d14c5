/*
 * The rows of a table that is being rewritten, from when they are read until they are written, with
 * all that no query sees: their hidden columns, and the tombstones.
 */
#pragma once

#include "executor/executor.h"

#include "ddl/added_column.h"

typedef struct SavedRows SavedRows;

/* Reads the table as it is described, and converts its rows from `attributes` by the projection. */
extern SavedRows *saved_rows_read(const Table *table, TupleDesc attributes,
								  ProjectionInfo *projection, ProjectionInfo *tombstone_projection,
								  MemoryContext memory);

/*
 * Writes them to the table, which is empty. Their first `count` attributes are stored in `row`,
 * which has the others but for the `computed` ones. Raises an error if two of them now have one
 * key.
 */
extern void saved_rows_write(SavedRows *saved, Relation relation, TupleTableSlot *row, int count,
							 AddedValues *computed);
