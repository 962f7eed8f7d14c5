#include "postgres.h"

#include "access/htup_details.h"
#include "access/sysattr.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "optimizer/plancat.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/sampling.h"
#include "utils/snapmgr.h"

#include "admin/analyze.h"
#include "store/row_reader.h"

static int
compare_positions(const void *left, const void *right)
{
	int64 a = *(const int64 *) left;
	int64 b = *(const int64 *) right;

	return (a > b) - (a < b);
}

/* Gives every set of `wanted` rows the same chance, in time that barely depends on `total`. */
static OlapSample
choose_rows(int64 total, int wanted)
{
	int count = (int) Min(total, wanted);
	int64 *positions = palloc(count * sizeof(int64));
	ReservoirStateData reservoir;

	for (int i = 0; i < count; i++)
		positions[i] = i;
	reservoir_init_selection_state(&reservoir, wanted);
	for (int64 seen = count; seen < total; seen++)
	{
		CHECK_FOR_INTERRUPTS();
		seen += (int64) reservoir_get_next_S(&reservoir, (double) seen, wanted);
		if (seen < total)
			positions[pg_prng_uint64_range(&reservoir.randstate, 0, count - 1)] = seen;
	}
	qsort(positions, count, sizeof(int64), compare_positions);
	return (OlapSample){positions, count};
}

static int
read_sample(RowReader *reader, TupleDesc attributes, HeapTuple *rows)
{
	TupleTableSlot *slot = MakeSingleTupleTableSlot(attributes, &TTSOpsVirtual);
	MemoryContext row_memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap sampled row", ALLOCSET_DEFAULT_SIZES);
	int count = 0;

	while (row_reader_next(reader))
	{
		MemoryContext caller = MemoryContextSwitchTo(row_memory);

		CHECK_FOR_INTERRUPTS();
		row_reader_fill(reader, slot);
		MemoryContextSwitchTo(caller);
		rows[count++] = ExecCopySlotHeapTuple(slot);
		MemoryContextReset(row_memory);
	}
	ExecDropSingleTupleTableSlot(slot);
	MemoryContextDelete(row_memory);
	return count;
}

static int
acquire_sample(Relation relation, int level, HeapTuple *rows, int wanted, double *total_rows,
			   double *dead_rows)
{
	const Table *table = table_describe(relation);
	Snapshot snapshot = RegisterSnapshot(GetTransactionSnapshot());
	const SegmentList *list = segment_list_read(table, snapshot);
	OlapSample sample = choose_rows(list->row_count, wanted);
	Bitmapset *whole_row =
		bms_make_singleton(InvalidAttrNumber - FirstLowInvalidHeapAttributeNumber);
	RowReader *reader = row_reader_begin(table, snapshot, list, whole_row, &sample);
	int count = read_sample(reader, RelationGetDescr(relation), rows);

	row_reader_end(reader);
	UnregisterSnapshot(snapshot);
	*total_rows = (double) list->row_count;
	*dead_rows = 0;
	ereport(level, errmsg("\"%s\": %lld rows in %d segments; %d rows in sample", table->engine.name,
						  (long long) list->row_count, list->count, count));
	return count;
}

/* A parent shares its sample out by pages, so these are the pages that a heap table would have. */
static bool
begin_analyze(Relation relation, AcquireSampleRowsFunc *acquire, BlockNumber *pages)
{
	const SegmentList *list = segment_list_read(table_describe(relation), GetActiveSnapshot());
	double row_size =
		get_rel_data_width(relation, NULL) + MAXALIGN(SizeofHeapTupleHeader) + sizeof(ItemIdData);

	*acquire = acquire_sample;
	*pages = (BlockNumber) Min((double) list->row_count * row_size / BLCKSZ + 1, PG_INT32_MAX);
	return true;
}

void
analyze_fill_routine(FdwRoutine *routine)
{
	routine->AnalyzeForeignTable = begin_analyze;
}
