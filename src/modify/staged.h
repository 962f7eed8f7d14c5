/*
 * Segments that had to be stored in a subtransaction below the one that wrote their rows, because a
 * reader there needed them. They stay in memory, to be stored again if that one is rolled back.
 */
#pragma once

#include "modify/upsert.h"
#include "store/segments.h"

typedef struct StagedSegments
{
	MemoryContext memory;
	List *requests;
} StagedSegments;

/* Adds what the job writes. */
extern void staged_serve_writes(Job *job, StagedSegments *staged);

/* The outcome is in the staged memory. */
extern void staged_add_outcome(StagedSegments *staged, UpsertOutcome *outcome);

/* Stores all that is not stored, in the current subtransaction. */
extern void staged_store(StagedSegments *staged, SegmentSink *sink);

/* Follows the end of the subtransaction at this nesting level. */
extern void staged_end_level(StagedSegments *staged, int level, bool committed);

extern void staged_clear(StagedSegments *staged);
