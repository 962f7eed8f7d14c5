/* What the functions share by which an owner steers a stream. */
#pragma once

#include "stream/offsets.h"

typedef void (*StreamChange)(void *argument, Relation, const Table *, StreamState *);

/* Changes the stream of the table, or of each of its partitions, as its owner and under its lock.
 */
extern void control_streams(Oid relid, const char *function, StreamChange change, void *argument);

/* If so, workers cannot read those streams until the transaction ends. */
extern bool transaction_controls_streams(void);
