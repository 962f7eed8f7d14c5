/* olap.encode_sample(): seals rows of any table as one segment, and keeps only its sizes. */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "bridge/codec.h"
#include "bridge/error.h"
#include "bridge/settings.h"
#include "store/segments.h"

PG_FUNCTION_INFO_V1(olap_encode_sample);

#define FETCHED_ROWS 1000

typedef struct Sample
{
	const Table *table;
	Codec *codecs;
	OlapWriter *writer;
	MemoryContextCallback on_end;
	int64 rows_read;
	int64 rows;
	int64 stored_bytes;
	int64 cached_bytes;
} Sample;

static void
destroy_writer(void *sample)
{
	olap_writer_destroy(((Sample *) sample)->writer);
}

static Sample *
sample_create(const Table *table)
{
	Sample *sample = palloc(sizeof(Sample));
	OlapError error;

	*sample = (Sample){table, palloc(table->engine.column_count * sizeof(Codec)),
					   .on_end = {destroy_writer, sample}};
	for (int i = 0; i < table->engine.column_count; i++)
		codec_init(&sample->codecs[i], table->columns[i].type);
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &sample->on_end);
	settings_apply();
	if ((sample->writer = olap_writer_create(&table->engine, &error)) == NULL)
		raise_engine_error(&error);
	return sample;
}

static void
add_row(Sample *sample, HeapTuple row, TupleDesc columns)
{
	OlapValue *values = palloc(columns->natts * sizeof(OlapValue));
	OlapError error;

	for (int i = 0; i < columns->natts; i++)
	{
		bool isnull;
		Datum datum = heap_getattr(row, i + 1, columns, &isnull);

		codec_encode(&sample->codecs[i], datum, isnull, &values[i]);
	}
	if (!olap_writer_append(sample->writer, values, 1, &error))
		raise_engine_error(&error);
}

/* By a query, so that privileges and policies apply. */
static void
read_rows(Sample *sample, int64 most_rows, int step)
{
	const Table *table = sample->table;
	char *name = quote_qualified_identifier(get_namespace_name(table->schema), table->engine.name);

	SPI_connect();

	Portal cursor =
		SPI_cursor_open_with_args(NULL, psprintf("TABLE %s", name), 0, NULL, NULL, NULL, true, 0);

	do
	{
		SPI_cursor_fetch(cursor, true, Min(FETCHED_ROWS, most_rows - sample->rows_read));

		MemoryContext caller = MemoryContextSwitchTo(SPI_tuptable->tuptabcxt);

		for (uint64 i = 0; i < SPI_processed; i++)
		{
			if (sample->rows_read++ % step == 0)
				add_row(sample, SPI_tuptable->vals[i], SPI_tuptable->tupdesc);
		}
		MemoryContextSwitchTo(caller);
		SPI_freetuptable(SPI_tuptable);
	} while (SPI_processed > 0 && sample->rows_read < most_rows &&
			 !olap_writer_is_full(sample->writer));
	SPI_cursor_close(cursor);
	SPI_finish();
}

static void
drop_chunk(void *sample, void *chunk)
{
}

static void
note_segment(void *state, void *request)
{
	Sample *sample = state;
	const OlapNewSegment *segment = request;

	sample->rows += segment->row_count;
	sample->stored_bytes += segment->stored_bytes;
	sample->cached_bytes += segment->decompressed_bytes;
}

static void
seal(Sample *sample)
{
	Job *job = job_create();
	OlapError error;

	job_serve(job, OLAP_REQUEST_WRITE_CHUNK, drop_chunk, NULL);
	job_serve(job, OLAP_REQUEST_ADD_SEGMENT, note_segment, sample);
	segment_serve_sealing(job, sample->table);
	job_start(job, olap_writer_flush(sample->writer, true, &error), &error);
	job_run(job);
}

Datum
olap_encode_sample(PG_FUNCTION_ARGS)
{
	Relation relation = relation_open(PG_GETARG_OID(0), AccessShareLock);
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap sample", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	const Table *table =
		table_is_olap(relation->rd_id) ? table_describe(relation) : table_imagine(relation);
	Sample *sample = sample_create(table);
	TupleDesc result;

	relation_close(relation, NoLock);
	read_rows(sample, Max(Min(PG_GETARG_INT64(1), table->engine.segment_rows), 1),
			  Max(PG_GETARG_INT32(2), 1));
	seal(sample);

	Datum values[] = {Int64GetDatum(sample->rows), Int64GetDatum(sample->stored_bytes),
					  Int64GetDatum(sample->cached_bytes),
					  Int64GetDatum(table->engine.segment_rows),
					  Int64GetDatum(table->engine.segment_size)};

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
	get_call_result_type(fcinfo, NULL, &result);
	PG_RETURN_DATUM(HeapTupleGetDatum(
		heap_form_tuple(BlessTupleDesc(result), values, (bool[lengthof(values)]){false})));
}
