/* olap.verify() and olap.discard_segment(). */
#include "postgres.h"

#include "access/xact.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "bridge/subtransaction.h"
#include "ddl/definition.h"
#include "modify/writer.h"
#include "store/merge.h"
#include "store/segments.h"
#include "stream/targets.h"
#include "workers/merging.h"

PG_FUNCTION_INFO_V1(olap_verify);
PG_FUNCTION_INFO_V1(olap_discard_segment);

typedef struct Verification
{
	ReturnSetInfo *result;
	Oid relid;
	const OlapSegment *segment; /* while one is being checked */
	const Table *table;
	const SegmentList *list;
} Verification;

static void
add_fault(const Verification *verification, const char *column, Datum message)
{
	const OlapSegment *segment = verification->segment;
	Datum values[] = {
		ObjectIdGetDatum(verification->relid),
		Int64GetDatum(segment != NULL ? segment->id : 0),
		DirectFunctionCall1(namein, CStringGetDatum(column != NULL ? column : "")),
		message,
	};
	bool nulls[] = {false, segment == NULL, column == NULL, false};

	tuplestore_putvalues(verification->result->setResult, verification->result->setDesc, values,
						 nulls);
}

static void
read_list(void *state)
{
	Verification *verification = state;

	verification->list = segment_list_read(verification->table, GetActiveSnapshot());
}

static void
check_segment(void *state)
{
	const Verification *verification = state;
	const Table *table = verification->table;
	Job *job = job_create();
	const OlapRows *row;
	OlapError error;

	segment_serve_reads(job, table, GetActiveSnapshot());
	segment_serve_sealing(job, table);
	job_start(job, olap_verify_start(&table->stored, verification->segment, &error), &error);
	while ((row = job_next_rows(job)) != NULL)
	{
		const OlapValue *column = &row->values[0];

		add_fault(verification,
				  column->kind != OLAP_VALUE_NULL ? table->stored.columns[column->integer].name
												  : NULL,
				  PointerGetDatum(
					  cstring_to_text_with_len(row->values[1].data, (int) row->values[1].size)));
	}
	job_destroy(job);
}

/* PostgreSQL itself finds some damage, such as a bad page or a missing piece of a TOAST value. */
static bool
passes(void (*check)(void *), Verification *verification)
{
	ErrorData *error = try_in_subtransaction(check, verification);

	if (error == NULL)
		return true;
	if (error->sqlerrcode != ERRCODE_DATA_CORRUPTED && error->sqlerrcode != ERRCODE_INDEX_CORRUPTED)
		ReThrowError(error);
	add_fault(verification, NULL, CStringGetTextDatum(error->message));
	return false;
}

static void
verify_table(Verification *verification)
{
	if (!passes(read_list, verification))
		return;

	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap verify", ALLOCSET_DEFAULT_SIZES);

	for (int i = 0; i < verification->list->count; i++)
	{
		MemoryContext caller = MemoryContextSwitchTo(memory);

		verification->segment = &verification->list->segments[i];
		passes(check_segment, verification);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(memory);
	}
	MemoryContextDelete(memory);
}

Datum
olap_verify(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, target_tables(PG_GETARG_OID(0), TARGET_READER_OF_ALL_ROWS, AccessShareLock))
	{
		writers_flush_for_reader(lfirst_oid(cell), GetActiveSnapshot());
		verify_table(&(Verification){(ReturnSetInfo *) fcinfo->resultinfo, lfirst_oid(cell),
									 .table = definition_of(lfirst_oid(cell))});
	}
	return (Datum) 0;
}

Datum
olap_discard_segment(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	PreventCommandIfReadOnly("olap.discard_segment()");
	foreach(cell, target_tables(PG_GETARG_OID(0), TARGET_OWNER, MERGE_LOCK))
	{
		const Table *table = definition_of(lfirst_oid(cell));

		table_take_turn(table, true);

		Snapshot latest = RegisterSnapshot(GetLatestSnapshot());
		const SegmentList *list = segment_list_read(table, latest);
		int position = segment_list_find(list, PG_GETARG_INT64(1));

		UnregisterSnapshot(latest);
		if (position < 0)
			continue;
		segments_remove(table, &list->segments[position], 1);
		PG_RETURN_INT64(list->infos[position].row_count - list->infos[position].deleted_rows);
	}
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("the table has no segment %lld", (long long) PG_GETARG_INT64(1)));
}
