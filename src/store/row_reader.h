/* Reads a table's rows without the planner, for ANALYZE and for checking new constraints. */
#pragma once

#include "executor/tuptable.h"

#include "store/segment_list.h"

typedef struct RowReader RowReader;

/*
 * Reads the attributes in `attnums`, which are offset as pull_varattnos() gives them, of the rows
 * in `sample`, or of all if that is NULL. It belongs to the current memory context.
 */
extern RowReader *row_reader_begin(const Table *table, Snapshot snapshot, const SegmentList *list,
								   const Bitmapset *attnums, const OlapSample *sample);

/* Moves to the next row; false at the end. */
extern bool row_reader_next(RowReader *reader);

/*
 * Puts the row last moved to into a virtual slot of the table's row type, allocating in the current
 * memory context. Attributes that are not read are NULL.
 */
extern void row_reader_fill(const RowReader *reader, TupleTableSlot *slot);

/* If all rows are read whole: the same row, in the table's stored columns. */
extern const OlapValue *row_reader_stored(const RowReader *reader);

extern void row_reader_end(RowReader *reader);
