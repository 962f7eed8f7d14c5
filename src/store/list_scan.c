#include "postgres.h"

#include "access/htup_details.h"
#include "access/stratnum.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

#include "store/list_scan.h"

/* A restore adds the key last, and the owner could add another. */
static Relation
open_id_index(Relation store)
{
	Oid key = store_primary_key(store);
	Relation index = OidIsValid(key) ? index_open(key, AccessShareLock) : NULL;

	if (index == NULL || index->rd_index->indkey.values[0] == SEGMENT_ID + 1)
		return index;
	index_close(index, NoLock);
	return NULL;
}

ListScan
list_scan_begin(Relation store, Snapshot snapshot, IdRange ids, ScanDirection direction)
{
	ListScan scan = {store, open_id_index(store), .direction = direction};
	ScanKeyData keys[2];

	ScanKeyInit(&keys[0], SEGMENT_ID + 1, BTGreaterEqualStrategyNumber, F_INT8GE,
				Int64GetDatum(ids.first));
	ScanKeyInit(&keys[1], SEGMENT_ID + 1, BTLessEqualStrategyNumber, F_INT8LE,
				Int64GetDatum(ids.last));
	scan.rows = scan.index != NULL
					? systable_beginscan_ordered(store, scan.index, snapshot, lengthof(keys), keys)
					: systable_beginscan(store, InvalidOid, false, snapshot, 0, NULL);
	return scan;
}

bool
list_scan_next(ListScan *scan)
{
	Datum id;

	CHECK_FOR_INTERRUPTS();
	scan->tuple = scan->index != NULL ? systable_getnext_ordered(scan->rows, scan->direction)
									  : systable_getnext(scan->rows);
	if (scan->tuple == NULL)
		return false;
	scan->id = list_row_get(scan->store, scan->tuple, SEGMENT_ID, &id) ? DatumGetInt64(id) : 0;
	return true;
}

void
list_scan_end(ListScan *scan)
{
	if (scan->index == NULL)
	{
		systable_endscan(scan->rows);
		return;
	}
	systable_endscan_ordered(scan->rows);
	index_close(scan->index, NoLock);
}

bool
list_row_get(Relation store, HeapTuple tuple, SegmentColumn column, Datum *value)
{
	bool isnull;

	*value = heap_getattr(tuple, (int) column + 1, RelationGetDescr(store), &isnull);
	return !isnull;
}

void
raise_damaged_list(const Table *table)
{
	ereport(ERROR,
			(errcode(ERRCODE_DATA_CORRUPTED),
			 errmsg("the segment list of olap table \"%s\" is damaged", table->engine.name)));
}
