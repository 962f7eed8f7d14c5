#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "utils/builtins.h"

#include "workers/board.h"

#define BOARD_NAME "olap_fdw workers"
#define MAX_DATABASES 4096
#define MAX_TABLES 16384
/* With this many segments to merge, a worker starts however recently the last one did. */
#define URGENT_CHANGES 256

static Board *board;
static LWLock *lock;
static HTAB *databases;
static HTAB *tables;

static shmem_request_hook_type next_request_hook;
static shmem_startup_hook_type next_startup_hook;

static void
request_memory(void)
{
	if (next_request_hook != NULL)
		next_request_hook();
	RequestAddinShmemSpace(sizeof(Board) +
						   hash_estimate_size(MAX_DATABASES, sizeof(DatabaseEntry)) +
						   hash_estimate_size(MAX_TABLES, sizeof(TableEntry)));
	RequestNamedLWLockTranche(BOARD_NAME, 1);
}

static HTAB *
attach_hash(const char *name, long capacity, Size key_size, Size entry_size)
{
	HASHCTL layout = {.keysize = key_size, .entrysize = entry_size};

	return ShmemInitHash(name, capacity, capacity, &layout,
						 HASH_ELEM | HASH_BLOBS | HASH_FIXED_SIZE);
}

static void
attach_memory(void)
{
	bool found;

	if (next_startup_hook != NULL)
		next_startup_hook();
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	board = ShmemInitStruct(BOARD_NAME, sizeof(Board), &found);
	if (!found)
		memset(board, 0, sizeof(Board));
	lock = &GetNamedLWLockTranche(BOARD_NAME)->lock;
	databases =
		attach_hash("olap_fdw databases", MAX_DATABASES, sizeof(Oid), sizeof(DatabaseEntry));
	tables = attach_hash("olap_fdw tables", MAX_TABLES, sizeof(TableKey), sizeof(TableEntry));
	LWLockRelease(AddinShmemInitLock);
}

void
board_init(void)
{
	next_request_hook = shmem_request_hook;
	shmem_request_hook = request_memory;
	next_startup_hook = shmem_startup_hook;
	shmem_startup_hook = attach_memory;
}

Board *
board_lock(void)
{
	LWLockAcquire(lock, LW_EXCLUSIVE);
	return board;
}

void
board_unlock(void)
{
	LWLockRelease(lock);
}

DatabaseEntry *
board_database(Oid database)
{
	static DatabaseEntry overflow;
	bool found;
	DatabaseEntry *entry = hash_search(databases, &database, HASH_ENTER_NULL, &found);

	entry = entry != NULL ? entry : &overflow;
	if (!found)
		*entry = (DatabaseEntry){.database = database};
	return entry;
}

TableEntry *
board_table(Oid relid)
{
	static TableEntry overflow;
	TableKey key = {MyDatabaseId, relid};
	bool found;
	TableEntry *entry = hash_search(tables, &key, HASH_ENTER_NULL, &found);

	entry = entry != NULL ? entry : &overflow;
	if (!found)
		*entry = (TableEntry){.key = key};
	return entry;
}

void
board_scan_databases(HASH_SEQ_STATUS *scan)
{
	hash_seq_init(scan, databases);
}

static void
forget_tables(Oid database, const Oid *kept, int count)
{
	HASH_SEQ_STATUS scan;
	TableEntry *entry;

	hash_seq_init(&scan, tables);
	while ((entry = hash_seq_search(&scan)) != NULL)
	{
		if (entry->key.database == database && entry->progress.pid == 0 &&
			(count == 0 || bsearch(&entry->key.relid, kept, count, sizeof(Oid), oid_cmp) == NULL))
			hash_search(tables, &entry->key, HASH_REMOVE, NULL);
	}
}

void
board_forget_database(Oid database)
{
	forget_tables(database, NULL, 0);
	hash_search(databases, &database, HASH_REMOVE, NULL);
}

void
board_keep_tables(const Oid *relids, int count)
{
	forget_tables(MyDatabaseId, relids, count);
}

static void
wake(Latch *latch)
{
	if (latch != NULL)
		SetLatch(latch);
}

void
board_ask_maintenance(TimestampTz due)
{
	DatabaseEntry *entry = board_database(MyDatabaseId);

	if (due < entry->maintenance_due || !entry->listed)
		wake(board->launcher);
	entry->maintenance_due = Min(entry->maintenance_due, due);
}

void
board_announce_change(Oid relid, TimestampTz now)
{
	if (++board_table(relid)->maintenance.changes == URGENT_CHANGES)
	{
		board_database(MyDatabaseId)->last_start[ROLE_MAINTENANCE] = 0;
		wake(board->launcher);
	}
	board_ask_maintenance(now);
}

void
board_announce_streams(void)
{
	DatabaseEntry *entry = board_database(MyDatabaseId);

	if (!entry->has_streams)
		wake(board->launcher);
	entry->has_streams = true;
	entry->stream_changes++;
	for (int i = 0; i < MAX_POOL_SIZE; i++)
	{
		if (board->workers[i].database == MyDatabaseId && board->workers[i].role == ROLE_STREAMS)
			wake(board->workers[i].latch);
	}
}
