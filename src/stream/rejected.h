/* Messages that were set aside. */
#pragma once

#include "stream/offsets.h"

/* Keeps the message whole, and counts it in the state. */
extern void rejected_add(const Table *table, StreamState *state, const OlapMessage *message,
						 const char *reason);
