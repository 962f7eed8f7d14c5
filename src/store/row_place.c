#include "postgres.h"

#include "store/row_place.h"

/* Offsets count from 1, and the highest ones have meanings of their own. */
#define ROWS_PER_BLOCK 32768

void
row_place_check(const SegmentList *list, RowPlace place)
{
	if (place.position >= list->count || place.row >= list->infos[place.position].row_count)
		ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED),
						errmsg("a segment of an olap table has more rows than its list says")));
}

void
row_place_to_ctid(const SegmentList *list, RowPlace place, ItemPointer ctid)
{
	row_place_check(list, place);

	int64 number = list->infos[place.position].first_row + place.row;

	ItemPointerSet(ctid, (BlockNumber) (number / ROWS_PER_BLOCK),
				   (OffsetNumber) (number % ROWS_PER_BLOCK + 1));
}

RowPlace
row_place_from_ctid(const SegmentList *list, ItemPointer ctid)
{
	int64 number = (int64) ItemPointerGetBlockNumber(ctid) * ROWS_PER_BLOCK +
				   ItemPointerGetOffsetNumber(ctid) - 1;
	int low = 0;

	for (int high = list->count; high - low > 1;)
	{
		int middle = low + (high - low) / 2;

		if (list->infos[middle].first_row <= number)
			low = middle;
		else
			high = middle;
	}
	return (RowPlace){low, (uint32) (number - list->infos[low].first_row)};
}
