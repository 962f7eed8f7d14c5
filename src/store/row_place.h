/*
 * Row identity. A row's place holds for one segment list, and so for one statement. The executor
 * carries it as the row's ctid, which is its number among all the rows that the list stores.
 */
#pragma once

#include "storage/itemptr.h"

#include "store/segment_list.h"

typedef struct RowPlace
{
	int position; /* of its segment */
	uint32 row;
} RowPlace;

/* From the column that OlapScan's `numbers_rows` adds. */
static inline RowPlace
row_place_of_number(int64 number)
{
	return (RowPlace){(int) (number >> 32), (uint32) number};
}

/* Raises an error if the list does not have the row that the engine found. */
extern void row_place_check(const SegmentList *list, RowPlace place);

extern void row_place_to_ctid(const SegmentList *list, RowPlace place, ItemPointer ctid);
extern RowPlace row_place_from_ctid(const SegmentList *list, ItemPointer ctid);
