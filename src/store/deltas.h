/*
 * Deltas: the rows of the segment list that each name some deleted rows of one segment. Only the
 * holder of the table's turn adds or removes them. One whose segment a snapshot does not see is a
 * stray, and means nothing to that snapshot.
 */
#pragma once

#include "store/row_bits.h"
#include "store/segment_list.h"

/* As the list's reader finds it. */
typedef struct Delta
{
	int64 id;
	int64 segment_id;
	uint64 version; /* a hash of which version of which row it is */
	Datum rows;     /* perhaps still toasted */
} Delta;

/*
 * Fills in the deleted rows of a list that is being made in the current memory context. It shares
 * with `previous`, which may be NULL, those that have not changed.
 */
extern void deltas_apply(const Table *table, List *deltas, SegmentList *list,
						 const SegmentList *previous);

/* The deleted rows of the segment at this position. */
extern RowBits deleted_rows_of(const Table *table, const SegmentList *list, int position);

extern void delta_add(const Table *table, const RowBits *rows, CommandId command);
extern void delta_add_encoded(const Table *table, int64 segment_id, OlapBytes rows,
							  CommandId command);

/* Whether deltas_tidy() has something to do. */
extern bool deltas_are_untidy(const SegmentList *list);

/*
 * Removes the strays, and replaces the deltas of a segment that has many by one. It does nothing
 * under a transaction-wide snapshot, which may still need them as they are.
 */
extern void deltas_tidy(const Table *table);
