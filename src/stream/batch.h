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
 * Returns how many of the messages it has dealt with. It ends early after the deadline, or before a
 * bad message that it may not set aside, and then stops the stream.
 */
extern size_t batch_insert(const Batch *batch);

/* Raises an error unless the advances start at the stored offsets. */
extern void batch_advance(StreamState *state, OlapAdvances advances);
