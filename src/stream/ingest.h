/* Turns a batch of messages into rows, rejected messages and new offsets. */
#pragma once

#include "stream/config.h"
#include "stream/offsets.h"

/*
 * Within the caller's transaction, which holds the state's lock and writes the state afterwards.
 * Under on_error 'stop' it ends before the first bad message, and stops the stream.
 *
 * Returns false, having done nothing, unless the batch starts at the stored offsets.
 */
extern bool ingest_batch(Relation relation, const Table *table, const StreamConfig *config,
						 StreamState *state, const OlapMessageBatch *batch);
