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

/* Chooses each set of `wanted` rows among `remaining` equally often, in one pass. */
typedef struct Sampler
{
	pg_prng_state random;
	double remaining;
	int wanted;
} Sampler;

/* How far on the next chosen row is, by Vitter's method A: one random number for each choice. */
static int64
next_distance(Sampler *sampler)
{
	double threshold = sampler_random_fract(&sampler->random);
	double chance_of_no_choice = 1.0 - sampler->wanted / sampler->remaining;
	int64 distance = 1;

	for (; chance_of_no_choice > threshold; distance++)
	{
		sampler->remaining--;
		chance_of_no_choice *= 1.0 - sampler->wanted / sampler->remaining;
	}
	sampler->remaining--;
	sampler->wanted--;
	return distance;
}

static int
read_sample(RowReader *reader, Sampler *sampler, TupleDesc attributes, HeapTuple *rows)
{
	TupleTableSlot *slot = MakeSingleTupleTableSlot(attributes, &TTSOpsVirtual);
	MemoryContext row_memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap sampled row", ALLOCSET_DEFAULT_SIZES);
	int count = 0;

	while (sampler->wanted > 0 && row_reader_advance(reader, next_distance(sampler)))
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
	Sampler sampler = {.remaining = (double) list->row_count,
					   .wanted = (int) Min(wanted, list->row_count)};
	Bitmapset *whole_row =
		bms_make_singleton(InvalidAttrNumber - FirstLowInvalidHeapAttributeNumber);
	RowReader *reader = row_reader_begin(table, snapshot, list->segments, list->count, whole_row);

	sampler_random_init_state(pg_prng_uint32(&pg_global_prng_state), &sampler.random);

	int count = read_sample(reader, &sampler, RelationGetDescr(relation), rows);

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
