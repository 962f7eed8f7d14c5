/* olap.warm(). */
#include "postgres.h"

#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "admin/segment_time.h"
#include "bridge/settings.h"
#include "ddl/definition.h"
#include "modify/writer.h"
#include "store/segments.h"
#include "stream/targets.h"

PG_FUNCTION_INFO_V1(olap_warm);

typedef struct ColdSegment
{
	const Table *table;
	const OlapSegment *segment;
	TimestampTz newest;
} ColdSegment;

static int
compare_newest_first(const ListCell *left, const ListCell *right)
{
	return timestamp_cmp_internal(((ColdSegment *) lfirst(right))->newest,
								  ((ColdSegment *) lfirst(left))->newest);
}

static List *
add_segments(List *segments, Oid relid, TimestampTz since)
{
	const Table *table = definition_of(relid);

	writers_flush_for_reader(relid, GetActiveSnapshot());

	const SegmentList *list = segment_list_read(table, GetActiveSnapshot());

	if (since != DT_NOBEGIN && table->engine.time_column < 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("olap table \"%s\" has no time_column", table->engine.name),
				errhint("Set that option, or leave the time out."));
	for (int i = 0; i < list->count; i++)
	{
		const SegmentInfo *info = &list->infos[i];
		ColdSegment *cold = palloc(sizeof(ColdSegment));

		*cold = (ColdSegment){table, &list->segments[i],
							  info->has_time ? segment_time(&table->engine, info->max_time)
											 : info->created};
		if (cold->newest >= since)
			segments = lappend(segments, cold);
	}
	return segments;
}

static int64
warm_segment(const ColdSegment *cold)
{
	Job *job = job_create();
	int64_t bytes = 0;
	OlapError error;

	segment_serve_reads(job, cold->table, GetActiveSnapshot());
	job_start(job, olap_warm_start(&cold->table->engine, cold->segment, &bytes, &error), &error);
	job_run(job);
	return bytes;
}

Datum
olap_warm(PG_FUNCTION_ARGS)
{
	List *segments = NIL;
	int64 bytes = 0;
	ListCell *cell;

	foreach(cell, target_tables(PG_GETARG_OID(0), TARGET_READER_OF_ALL_ROWS, AccessShareLock))
		segments = add_segments(segments, lfirst_oid(cell), PG_GETARG_TIMESTAMPTZ(1));
	list_sort(segments, compare_newest_first);
	/* Going on would evict the newer segments. */
	for (int i = 0;
		 i < list_length(segments) && bytes + bytes / Max(i, 1) <= settings_cache_bytes(); i++)
		bytes += warm_segment(list_nth(segments, i));
	PG_RETURN_INT64(bytes);
}
