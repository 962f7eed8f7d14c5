#include "postgres.h"

#include "access/sysattr.h"

#include "bridge/codec.h"
#include "store/row_reader.h"
#include "store/segments.h"

struct RowReader
{
	Job *job;
	int column_count;
	AttrNumber *attnums;
	Codec *codecs;
	const OlapRows *rows;
	size_t position; /* in `rows` */
};

static bool
has_attribute(const Bitmapset *attnums, AttrNumber attnum)
{
	return bms_is_member(attnum - FirstLowInvalidHeapAttributeNumber, attnums);
}

static void
choose_columns(RowReader *reader, const Table *table, const Bitmapset *attnums)
{
	bool whole_row = has_attribute(attnums, InvalidAttrNumber);

	reader->attnums = palloc(table->engine.column_count * sizeof(AttrNumber));
	reader->codecs = palloc(table->engine.column_count * sizeof(Codec));
	for (int i = 0; i < table->engine.column_count; i++)
	{
		const TableColumn *column = &table->columns[i];

		if (!whole_row && !has_attribute(attnums, column->attnum))
			continue;
		codec_init(&reader->codecs[reader->column_count], column->type);
		reader->attnums[reader->column_count++] = column->attnum;
	}
}

RowReader *
row_reader_begin(const Table *table, Snapshot snapshot, const SegmentList *list,
				 const Bitmapset *attnums, const OlapSample *sample)
{
	Job *job = job_create();
	MemoryContext caller = MemoryContextSwitchTo(job_memory(job));
	RowReader *reader = palloc0(sizeof(RowReader));
	OlapPlan *plan = palloc0(sizeof(OlapPlan));
	OlapError error;

	reader->job = job;
	choose_columns(reader, table, attnums);
	plan->kind = OLAP_PLAN_SCAN;
	plan->scan.table = sample == NULL && has_attribute(attnums, InvalidAttrNumber)
						   ? &table->stored
						   : table_with_columns(table, reader->attnums, reader->column_count);
	plan->scan.segments = list->segments;
	plan->scan.segment_count = list->count;
	if (sample != NULL)
	{
		OlapPlan *scan = plan;

		plan = palloc(sizeof(OlapPlan));
		*plan = (OlapPlan){.kind = OLAP_PLAN_SAMPLE, .input = scan, .sample = *sample};
	}
	MemoryContextSwitchTo(caller);

	segment_serve_reads(job, table, snapshot);
	job_start(job, olap_query_start(plan, &error), &error);
	return reader;
}

bool
row_reader_next(RowReader *reader)
{
	reader->position++;
	while (reader->rows == NULL || reader->position >= reader->rows->row_count)
	{
		reader->rows = job_next_rows(reader->job);
		reader->position = 0;
		if (reader->rows == NULL)
			return false;
	}
	return true;
}

const OlapValue *
row_reader_stored(const RowReader *reader)
{
	return reader->rows->values + reader->position * reader->rows->column_count;
}

void
row_reader_fill(const RowReader *reader, TupleTableSlot *slot)
{
	const OlapValue *row = row_reader_stored(reader);

	ExecStoreAllNullTuple(slot);
	for (int i = 0; i < reader->column_count; i++)
	{
		int place = reader->attnums[i] - 1;

		slot->tts_values[place] =
			codec_decode(&reader->codecs[i], &row[i], &slot->tts_isnull[place]);
	}
}

void
row_reader_end(RowReader *reader)
{
	job_destroy(reader->job);
}
