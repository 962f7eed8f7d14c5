#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "modify/staged.h"

typedef struct StagedRequest
{
	int level;              /* of the subtransaction that has it stored, or 0 */
	UpsertOutcome *outcome; /* or else it is a chunk or a segment */
	bool is_chunk;
	OlapWriteChunk chunk;
	OlapNewSegment segment;
} StagedRequest;

static StagedRequest *
add_request(StagedSegments *staged)
{
	MemoryContext caller = MemoryContextSwitchTo(staged->memory);
	StagedRequest *request = palloc0(sizeof(StagedRequest));

	staged->requests = lappend(staged->requests, request);
	MemoryContextSwitchTo(caller);
	return request;
}

static void
keep_bytes(StagedSegments *staged, OlapBytes *bytes)
{
	bytes->data = memcpy(MemoryContextAlloc(staged->memory, bytes->size), bytes->data, bytes->size);
}

static void
stage_chunk(void *staged, void *chunk)
{
	StagedRequest *request = add_request(staged);

	request->is_chunk = true;
	request->chunk = *(const OlapWriteChunk *) chunk;
	keep_bytes(staged, &request->chunk.data);
}

static void
stage_segment(void *staged, void *segment)
{
	StagedRequest *request = add_request(staged);

	request->segment = *(const OlapNewSegment *) segment;
	keep_bytes(staged, &request->segment.summary);
}

void
staged_serve_writes(Job *job, StagedSegments *staged)
{
	job_serve(job, OLAP_REQUEST_WRITE_CHUNK, stage_chunk, staged);
	job_serve(job, OLAP_REQUEST_ADD_SEGMENT, stage_segment, staged);
}

void
staged_add_outcome(StagedSegments *staged, UpsertOutcome *outcome)
{
	add_request(staged)->outcome = outcome;
}

void
staged_store(StagedSegments *staged, SegmentSink *sink)
{
	ListCell *cell;

	foreach(cell, staged->requests)
	{
		StagedRequest *request = lfirst(cell);

		if (request->level != 0)
			continue;
		request->level = GetCurrentTransactionNestLevel();
		if (request->outcome != NULL)
			upsert_store(request->outcome);
		else if (request->is_chunk)
			segment_sink_write_chunk(sink, &request->chunk);
		else
			segment_sink_add_segment(sink, &request->segment);
	}
}

void
staged_end_level(StagedSegments *staged, int level, bool committed)
{
	ListCell *cell;

	foreach(cell, staged->requests)
	{
		StagedRequest *request = lfirst(cell);

		if (request->level >= level)
			request->level = committed ? level - 1 : 0;
	}
}

void
staged_clear(StagedSegments *staged)
{
	MemoryContextReset(staged->memory);
	staged->requests = NIL;
}
