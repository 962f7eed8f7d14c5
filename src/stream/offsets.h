/* A stream's durable state: the rows of its table's offsets store. */
#pragma once

#include "datatype/timestamp.h"
#include "storage/itemptr.h"
#include "utils/snapshot.h"

#include "store/table.h"

typedef struct PartitionState
{
	int32 partition;
	int64 next_offset; /* these two may be OLAP_NO_OFFSET */
	int64 end_offset;
	TimestampTz last_time; /* of the last message that was read, or DT_NOBEGIN */
	int64 rejected;        /* that are kept */
	int64 missing_fields;
	int64 skipped;
	int64 log; /* see stream_state_log() */
	OlapWitness witness;
	int64 cut; /* messages before it may have rows under an earlier `log` */

	ItemPointerData row; /* invalid until it is stored */
	bool changed;
} PartitionState;

typedef struct StreamState
{
	const char *topic; /* that the offsets belong to; NULL at first */
	bool paused;
	const char *stop_reason; /* NULL unless it has stopped itself */
	const char *stop_detail; /* may quote a message, so only for the owner */
	int64 rejected;          /* that are kept, of all logs */
	int64 last_rejected;     /* the number of the newest */
	int64 last_log;
	int64 seeks;
	ItemPointerData row;
	bool changed;

	PartitionState **partitions; /* by number; NULL for one that is not known */
	int partition_limit;
} StreamState;

/* All NULL and false if the store is not filled yet. */
extern StreamState *stream_state_read(const Table *table, Snapshot snapshot);

/*
 * Takes the lock under which the state changes, to the end of the transaction, and reads the latest
 * state. Without `wait`, returns NULL if another transaction has the lock.
 */
extern StreamState *stream_state_lock(const Table *table, bool wait);

/* Stores what is marked as changed. Once for each stream_state_lock(). */
extern void stream_state_write(const Table *table, const StreamState *state);

/* Adds the partition if it is not known. */
extern PartitionState *stream_state_partition(StreamState *state, int32 partition);

/* NULL if it is not known. */
extern PartitionState *stream_state_find(const StreamState *state, int32 partition);
/* It is unknown again, and whatever takes its number is another log. */
extern void stream_state_forget(const Table *table, StreamState *state, int32 partition);

/*
 * Numbers the logs that the table has read, for the origins of its rows. A partition gets a new
 * number when its topic is changed, recreated or truncated, so that old rows are never replaced.
 */
extern int64 stream_state_log(StreamState *state, int32 partition);

/* Gives the options the positions of all known partitions. */
extern void stream_state_positions(const StreamState *state, OlapConsumerOptions *options);

extern void stream_state_set_topic(const Table *table, StreamState *state, const char *topic);
/* A NULL reason lets it go on. */
extern void stream_state_set_stop(StreamState *state, const char *reason, const char *detail);
