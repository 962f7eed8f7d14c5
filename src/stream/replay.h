/*
 * After a seek back, a message that is read again takes the place of what it became before: a row,
 * found by its origin, or a rejected message. Both happen in one commit, so no row is ever missing
 * or doubled, and a row whose message Kafka no longer has stays.
 */
#pragma once

#include "stream/offsets.h"

typedef struct Replay Replay;

/* Before the messages are inserted. NULL, which the others accept, if all of them are new. */
extern Replay *replay_begin(const Table *table, StreamState *state, const OlapMessage *messages,
							size_t count);

/* How many of the messages are among the rejected ones that are kept. */
extern int64 replay_rejects(const Replay *replay);

/* Removes what the first `done` messages had become. */
extern void replay_finish(Replay *replay, Relation relation, size_t done);
