/* One commit's messages: its rows, its rejected messages, its counters and its offsets. */
#pragma once

#include "stream/config.h"
#include "stream/offsets.h"

typedef struct Batch
{
	Relation relation;
	const Table *table;
	const StreamConfig *config;
	StreamState *state; /* locked; the caller writes it afterwards */
	const OlapMessage *messages;
	size_t count;
	TimestampTz deadline;
} Batch;

/*
 * Tells how many of the messages it has dealt with. It ends early after the deadline, or before a
 * bad message that it may not set aside, and then stops the stream. False, with nothing done, while
 * a schema is on its way.
 */
extern bool batch_insert(const Batch *batch, size_t *consumed);

/* Raises an error unless the advances start at the stored offsets. */
extern void batch_advance(StreamState *state, OlapAdvances advances);
