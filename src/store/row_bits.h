/* Sets of a segment's rows, with a bit for each row. They live in the current memory context. */
#pragma once

#include "utils/hsearch.h"

#include "store/table.h"

typedef struct RowBits
{
	int64 segment_id; /* first: the key in a table of sets */
	uint32 row_count; /* of the segment */
	uint64 *words;
} RowBits;

extern RowBits row_bits_none(int64 segment_id, int64 row_count);
extern RowBits row_bits_all(int64 segment_id, int64 row_count);
extern RowBits row_bits_copy(const RowBits *rows);

static inline bool
row_bits_has(const RowBits *rows, uint32 row)
{
	return ((rows->words[row / 64] >> (row % 64)) & 1) != 0;
}

static inline void
row_bits_add(RowBits *rows, uint32 row)
{
	rows->words[row / 64] |= UINT64CONST(1) << (row % 64);
}

extern int64 row_bits_count(const RowBits *rows);

/* Both are of one segment. Returns whether they had a row in common. */
extern bool row_bits_remove(RowBits *rows, const RowBits *removed);

/* The form that is stored, and that the engine reads. */
extern OlapBytes row_bits_encode(const RowBits *rows);
extern void row_bits_add_encoded(const Table *table, RowBits *rows, OlapBytes encoded);

/* The encoded union of a set and of rows that ascend strictly. Counts the new ones in `added`. */
extern OlapBytes row_set_add(OlapBytes set, const uint32 *rows, size_t count, int64 row_count,
							 int64 *added);

/* A hash table of RowBits, by segment id. */
extern HTAB *row_sets_create(void);
extern void row_sets_put(HTAB *sets, RowBits rows);
extern RowBits *row_sets_find(HTAB *sets, int64 segment_id);
