/*
 * What backends, the launcher and the workers tell each other, in shared memory.
 *
 * All of it is advice that a restart may lose: every database is then visited afresh. Read and
 * write it only between board_lock() and board_unlock(), and raise no error there.
 */
#pragma once

#include "datatype/timestamp.h"
#include "storage/latch.h"
#include "utils/hsearch.h"

#define MAX_POOL_SIZE 64
#define STREAM_ERROR_SIZE 320

typedef enum WorkerRole
{
	ROLE_MAINTENANCE,
	ROLE_STREAMS,
	ROLE_COUNT,
} WorkerRole;

typedef struct DatabaseEntry
{
	Oid database;
	bool listed; /* the launcher has found that workers may connect to it */
	bool has_streams;
	uint64 stream_changes; /* grows when the stream worker should look at the tables again */
	TimestampTz maintenance_due;
	TimestampTz last_start[ROLE_COUNT];
} DatabaseEntry;

typedef struct TableKey
{
	Oid database;
	Oid relid;
} TableKey;

typedef struct MaintenanceNotes
{
	int64 changes; /* commits since the last visit began */
	TimestampTz due;
	int failures; /* in a row; while there are any, a change does not bring `due` forward */
	TimestampTz stale_from; /* when the statistics were found out of date, or 0 */
	TimestampTz sweep_after;
	TimestampTz vacuum_after;
	TransactionId vacuumed_horizon;
	TimestampTz merge_sealed_after;
	bool merged_open; /* the last visit ran the most urgent merge of open segments */
} MaintenanceNotes;

typedef struct Progress
{
	int pid; /* 0 if no merge is running */
	int kind;
	TimestampTz started;
	int64 done;
	int64 total;
} Progress;

typedef struct StreamNotes
{
	/* See olap_consumer_mark(). The reached one is published after its rows have committed. */
	int64 wanted_mark;
	int64 reached_mark;
	int64 halted_mark; /* the wanted one, while the stream is paused, stopped or not restored */
	char error[STREAM_ERROR_SIZE]; /* of a failure that is being retried */
} StreamNotes;

typedef struct TableEntry
{
	TableKey key;
	MaintenanceNotes maintenance;
	Progress progress;
	StreamNotes stream;
} TableEntry;

typedef struct WorkerEntry
{
	Oid database; /* InvalidOid for a free entry */
	WorkerRole role;
	Latch *latch; /* once it runs */
	bool should_leave;
} WorkerEntry;

typedef struct Board
{
	Latch *launcher;
	WorkerEntry workers[MAX_POOL_SIZE];
} Board;

extern void board_init(void);

extern Board *board_lock(void);
extern void board_unlock(void);

/* These add a zeroed entry if there is none. When the board is full, that is forgotten at once. */
extern DatabaseEntry *board_database(Oid database);
extern TableEntry *board_table(Oid relid);

/* Begins a scan of the DatabaseEntries, for hash_seq_search(). */
extern void board_scan_databases(HASH_SEQ_STATUS *scan);

extern void board_forget_database(Oid database);
/* Forgets this database's tables but for those in the array, which is sorted. */
extern void board_keep_tables(const Oid *relids, int count);

/* These concern the present database. */
extern void board_ask_maintenance(TimestampTz due);
/* Notes a commit that has changed the table. */
extern void board_announce_change(Oid relid, TimestampTz now);
extern void board_announce_streams(void);
