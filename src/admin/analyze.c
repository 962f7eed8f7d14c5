#include "postgres.h"

#include "access/heaptoast.h"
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

/* The rows that were read, each of which had the same `chance` of being kept. */
typedef struct Sample
{
	HeapTuple *rows;
	int count;
	int64 bytes;
	double chance;
} Sample;

static void
drop_half(Sample *sample)
{
	int kept = 0;

	for (int i = 0; i < sample->count; i++)
	{
		if (pg_prng_bool(&pg_global_prng_state))
			sample->rows[kept++] = sample->rows[i];
		else
		{
			sample->bytes -= sample->rows[i]->t_len;
			heap_freetuple(sample->rows[i]);
		}
	}
	sample->count = kept;
	sample->chance /= 2;
}

/*
 * A heap's sample only points to its large values, while this one holds them. So that it needs no
 * more memory than a heap's can, it has fewer rows if they are wide.
 */
static int
read_sample(RowReader *reader, TupleDesc attributes, HeapTuple *rows, int wanted)
{
	TupleTableSlot *slot = MakeSingleTupleTableSlot(attributes, &TTSOpsVirtual);
	MemoryContext row_memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap sampled row", ALLOCSET_DEFAULT_SIZES);
	int64 max_bytes = (int64) wanted * (int64) TOAST_TUPLE_THRESHOLD;
	Sample sample = {.rows = rows, .chance = 1};

	while (row_reader_next(reader))
	{
		CHECK_FOR_INTERRUPTS();
		if (pg_prng_double(&pg_global_prng_state) >= sample.chance)
			continue;

		MemoryContext caller = MemoryContextSwitchTo(row_memory);

		row_reader_fill(reader, slot);
		MemoryContextSwitchTo(caller);
		rows[sample.count] = ExecCopySlotHeapTuple(slot);
		sample.bytes += rows[sample.count++]->t_len;
		MemoryContextReset(row_memory);
		while (sample.bytes > max_bytes && sample.count > 1)
			drop_half(&sample);
	}
	ExecDropSingleTupleTableSlot(slot);
	MemoryContextDelete(row_memory);
	return sample.count;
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
	int count = read_sample(reader, RelationGetDescr(relation), rows, wanted);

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
