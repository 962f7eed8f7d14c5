/*
 * Finding the live rows of the segment list without meeting the dead ones, of which an old snapshot
 * can keep any number from vacuum.
 *
 * The manifest is a row of the list with a floor and some ranges of ids. To a snapshot that sees
 * it, no row below the floor is visible outside those ranges. So it only ever spares a reader work,
 * and no writer has to keep it up.
 */
#pragma once

#include "storage/itemptr.h"
#include "utils/snapshot.h"

#include "store/table.h"

typedef struct RowVersion
{
	int64 id;
	TransactionId xmin;
	ItemPointerData place;
} RowVersion;

typedef struct ListRows
{
	RowVersion *versions; /* by id */
	int count;
} ListRows;

/*
 * The rows that an MVCC snapshot sees, but for the manifest. `known` are rows that an earlier call
 * found in the same file, or none: they spare lookups in the index.
 */
extern ListRows list_rows_find(const Table *table, Relation store, Snapshot snapshot,
							   ListRows known);

/*
 * Replaces the manifest if that leaves out enough dead rows. The caller keeps other callers out,
 * and commits without reading the list again: its older snapshots would see this row too.
 */
extern void manifest_renew(const Table *table);
