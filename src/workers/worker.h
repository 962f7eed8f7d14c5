/* What the workers of both roles share. */
#pragma once

#include "postmaster/bgworker.h"
#include "storage/lockdefs.h"

#include "store/table.h"
#include "workers/board.h"

#define MILLISECONDS(count) ((int64) (count) *1000)
#define SECONDS(count) ((int64) (count) *USECS_PER_SEC)

/* For a process that does not start before recovery has ended, and is not restarted. */
extern BackgroundWorker worker_definition(const char *name, const char *function);
extern void worker_handle_signals(void);

/* Connects the worker that the launcher has started with this argument. */
extern void worker_start(Datum argument);
extern bool is_pool_worker(void);

/* Handles signals. True if the launcher wants this worker's place for another. */
extern bool worker_should_leave(void);

/* Also handles signals, and returns early if the latch is set. */
extern void worker_sleep_until(TimestampTz time);

/*
 * Runs `work`, which starts and commits any transaction itself. If it raises an error, logs that,
 * aborts, and returns the message in the current memory context; otherwise NULL.
 */
extern char *worker_try(void (*work)(void *), void *state, const char *activity, Oid relid);

typedef enum TableVisit
{
	TABLE_VISITED,
	TABLE_BUSY,
	TABLE_NOT_READY, /* gone, or being restored */
} TableVisit;

/* Runs `work` in a transaction of its own, as the table's owner, if the lock is free. */
extern TableVisit worker_visit_table(Oid relid, LOCKMODE mode,
									 void (*work)(void *state, Relation, const Table *),
									 void *state);

/* The sorted OIDs of the olap tables, and those with a topic, in the current memory context. */
extern List *worker_list_tables(List **streams);

/* Doubles from `first` with each failure, up to `longest`. */
extern int64 backoff(int failures, int64 first, int64 longest);
