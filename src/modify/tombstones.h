/*
 * Tombstones: the key, version and hidden ranks of each deletion, kept so that an older row cannot
 * bring its key back. They are rows of the chunk store, in the order of their keys' hashes, so no
 * query or merge ever meets them.
 *
 * The caller holds the table's turn, and sees all that it and committed transactions have done.
 */
#pragma once

#include "datatype/timestamp.h"

#include "store/table.h"

typedef struct Tombstone
{
	int64 number;
	uint32 hash;
	TimestampTz written;
	const OlapValue *row; /* of the table's stored columns, most of them NULL */
} Tombstone;

typedef struct TombstoneScan TombstoneScan;

/* Whether a row that DELETE removes, or that UPDATE moves to another key, leaves one. */
extern bool removed_rows_leave_tombstones(const Table *table);

extern TombstoneScan *tombstones_open(const Table *table);
/* Goes to the first whose hash is not lower. A new scan is at the start. */
extern void tombstones_seek(TombstoneScan *scan, uint32 hash);
/* False at the end. The row is in the current memory context. */
extern bool tombstones_next(TombstoneScan *scan, Tombstone *tombstone);
/* Drops the last that was read. */
extern void tombstones_drop_current(TombstoneScan *scan);
extern void tombstones_close(TombstoneScan *scan);

/* Changes that wait to be stored. Their memory is the context that was current for each. */
typedef struct TombstoneChanges
{
	List *dropped;
	List *added;
} TombstoneChanges;

extern void tombstones_note_drop(TombstoneChanges *changes, int64 number);
/* `terms` has a value for each of the key's columns. */
extern void tombstones_note_add(TombstoneChanges *changes, const Table *table, const OlapKey *key,
								uint32 hash, const OlapValue *terms);
extern void tombstones_store(const Table *table, const TombstoneChanges *changes,
							 CommandId command);

/* Drops those whose log position is not above the limit, or is unknown. */
extern void tombstones_drop_up_to(const Table *table, int64 limit);
