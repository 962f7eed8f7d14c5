/*
 * Replacing segments by others with the same rows, in one transaction:
 *
 *     merge_build(table, snapshot, list, positions, count, seal);
 *     table_take_turn(table, true);
 *     if (!merge_swap(table, list, positions, count))
 *         roll back: another merge took one of the inputs
 *
 * Taking the turn before the snapshot instead makes the swap certain.
 */
#pragma once

#include "store/segment_list.h"

/*
 * The lock under which segments are removed, held to the end of the transaction. Readers and
 * appends never take it. Without `wait`, returns false if another transaction has it.
 */
extern bool table_take_turn(const Table *table, bool wait);

/* Adds the rows of the segments at `positions` in the list again, as new segments. */
extern void merge_build(const Table *table, Snapshot snapshot, const SegmentList *list,
						const int *positions, int count, bool seal);

/* Removes the inputs, and makes the change visible to this transaction's next snapshot. */
extern bool merge_swap(const Table *table, const SegmentList *list, const int *positions,
					   int count);
