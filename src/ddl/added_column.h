/*
 * ADD COLUMN. It rewrites no segment unless, as on a heap table, each row needs a value of its own.
 * A stored column that SET EXPRESSION changes is filled in the same way.
 */
#pragma once

#include "executor/tuptable.h"

#include "ddl/alter.h"

extern bool sets_expression(List *commands, const char *name);

/* After the statement: notes in `before` the added columns that need a rewrite. */
extern void added_columns_plan(TableBefore *before);

/* Gives the added columns their ids, and the others among them their value in the stored rows. */
extern void added_columns_complete(const TableBefore *before);

/* Computes the columns that need a rewrite. It lives in the current memory context. */
typedef struct AddedValues AddedValues;

extern AddedValues *added_values_begin(const TableBefore *before);
/* In a virtual row that has all other columns. The values last until the next call. */
extern void added_values_fill(AddedValues *values, TupleTableSlot *row);
extern void added_values_end(AddedValues *values);
