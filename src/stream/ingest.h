/* Turns messages into rows of a table, within the caller's transaction. */
#pragma once

#include "stream/config.h"

/* Messages are decoded and inserted in slices whose rows stay in the processor's cache. */
#define SLICE_MESSAGES 512
#define SLICE_BYTES (256 * 1024)

typedef struct Slice
{
	const OlapMessage *messages;
	size_t count;
	int64 logs[SLICE_MESSAGES]; /* see stream_state_log() */
	bool ends_at_bad_message;   /* then `count` is cut to its position */
	bool is_retry;              /* then `arrivals` are given */

	/* What became of each, valid until the next slice. */
	const char *reasons[SLICE_MESSAGES]; /* NULL unless it is rejected */
	bool skipped[SLICE_MESSAGES];
	int missing[SLICE_MESSAGES];    /* fields */
	int64 arrivals[SLICE_MESSAGES]; /* of the rejected: see writer_reserve_arrival() */
} Slice;

typedef struct Ingestion Ingestion;

/*
 * As the table's owner, and in its time zone. The messages are those that will come, if known.
 * NULL if they have to wait for a schema.
 */
extern Ingestion *ingestion_begin(Relation relation, const Table *table, const StreamConfig *config,
								  const OlapMessage *messages, size_t count);
extern void ingestion_run(Ingestion *ingestion, Slice *slice);
extern void ingestion_finish(Ingestion *ingestion);
