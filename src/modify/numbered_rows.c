#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "modify/numbered_rows.h"
#include "store/segment_columns.h"
#include "store/stores.h"

/* As the next command, because this one may have added the row. */
void
delete_at(Relation store, ItemPointer place)
{
	TM_FailureData failure;

	if (heap_delete(store, place, GetCurrentCommandId(true) + 1, InvalidSnapshot, true, &failure,
					false) != TM_Ok)
		elog(ERROR, "a row of \"%s\" was changed concurrently", RelationGetRelationName(store));
}

void
delete_numbered(Relation store, int64 kind, int64 number)
{
	SysScanDesc scan = store_scan(store, SnapshotSelf, (int64[]){kind, number}, 2);
	HeapTuple tuple = systable_getnext(scan);

	CHECK_FOR_INTERRUPTS();
	if (tuple != NULL)
		delete_at(store, &tuple->t_self);
	systable_endscan(scan);
}

void
insert_numbered(Relation store, int64 kind, int64 number, Datum data, CommandId command)
{
	bool nulls[CHUNK_COLUMNS] = {false};
	Datum values[CHUNK_COLUMNS] = {
		[CHUNK_SEGMENT_ID] = Int64GetDatum(kind),
		[CHUNK_NUMBER] = Int64GetDatum(number),
		[CHUNK_DATA] = data,
	};

	CHECK_FOR_INTERRUPTS();
	store_insert(store, values, nulls, command);
}
