/*
 * The ranges of a table's time_column that olap.replace_range has handed to batch loads. They are
 * one row among the chunks, and hold for that column until the table is truncated.
 */
#pragma once

#include "store/table.h"

/* In the engine's integers; `to` is not in it. */
typedef struct TimeRange
{
	int64 from;
	int64 to;
} TimeRange;

typedef struct BatchRanges
{
	TimeRange *ranges; /* ascending, and apart */
	int count;
} BatchRanges;

/* The latest. The caller's lock on the table keeps batch_ranges_add() out. */
extern BatchRanges batch_ranges_read(const Table *table);
extern bool batch_ranges_contain(const BatchRanges *ranges, int64 time);

/* Needs a ShareRowExclusiveLock on the table. */
extern void batch_ranges_add(const Table *table, TimeRange added);
