/*
 * Where merges moved rows, so that a row can be deleted by one who still sees it in its old place.
 *
 * A merge makes a Move for each segment that it writes. It stores them as chunks and deletes those
 * at once: vacuum then keeps them for exactly as long as a snapshot from before the merge exists.
 */
#pragma once

#include "store/row_bits.h"
#include "store/segment_list.h"

typedef struct Move Move;

/* The inputs are those at `positions`; `sources` is the engine's account of the output's rows. */
extern Move *move_create(const SegmentList *list, const int *positions, int count, int64 output_id,
						 int64 output_rows, OlapBytes sources);

/* If `sets` has rows that went into the move's output, adds that output's set and returns it. */
extern RowBits *move_follow(const Table *table, const Move *move, HTAB *sets);

/* These two need the table's turn. The first advances the command counter. */
extern void moves_store(const Table *table, List *moves);
/* Follows all the moves that this transaction has made, or that the snapshot is too old to see. */
extern void moves_follow_since(const Table *table, Snapshot snapshot, HTAB *sets);
