/*
 * Replacing segments by others with the same rows, less the deleted ones, in one transaction:
 *
 *     Merge *merge = merge_build(table, snapshot, list, positions, count, seal);
 *     table_take_turn(table, true);
 *     merge_swap(merge);
 *
 * The caller keeps other merges of the table out. Rows may be deleted until it has the turn.
 */
#pragma once

#include "store/segment_list.h"

typedef struct Merge Merge;

/*
 * The lock under which rows and segments are removed, held to the end of the transaction. Readers
 * and appends never take it. Without `wait`, returns false if another transaction has it.
 */
extern bool table_take_turn(const Table *table, bool wait);

/*
 * Adds the rows of the segments at `positions` in the list again, as new segments. The result
 * borrows the arguments.
 */
extern Merge *merge_build(const Table *table, Snapshot snapshot, const SegmentList *list,
						  const int *positions, int count, bool seal);

/*
 * Deletes from the output what has been deleted from the inputs meanwhile, removes those, and makes
 * the change visible to this transaction's next snapshot.
 */
extern void merge_swap(const Merge *merge);
