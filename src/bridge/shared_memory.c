#include "postgres.h"

#include <unistd.h>

#include "miscadmin.h"
#include "port/atomics.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "utils/timestamp.h"

#include "bridge/settings.h"
#include "bridge/shared_memory.h"
#include "engine/olap_engine.h"

static pg_atomic_uint64 *last_tick;
static shmem_request_hook_type next_request_hook;
static shmem_startup_hook_type next_startup_hook;

static void
request_shared_memory(void)
{
	if (next_request_hook != NULL)
		next_request_hook();
	RequestAddinShmemSpace(CACHELINEALIGN(olap_shared_state_size()) + PG_CACHE_LINE_SIZE);
}

static void
attach_shared_memory(void)
{
	bool found;

	if (next_startup_hook != NULL)
		next_startup_hook();

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	void *engine_state = ShmemInitStruct("olap_fdw engine", olap_shared_state_size(), &found);

	last_tick = ShmemInitStruct("olap_fdw clock", sizeof(*last_tick), &found);
	if (!found)
	{
		memset(engine_state, 0, olap_shared_state_size());
		pg_atomic_init_u64(last_tick, 0);
	}
	LWLockRelease(AddinShmemInitLock);
	olap_attach_shared_state(engine_state);

	/* The count of cached bytes starts at zero, and a crash may have left torn files. */
	if (!found && access(settings_cache_path(), F_OK) == 0)
		rmtree(settings_cache_path(), true);
}

void
shared_memory_init(void)
{
	next_request_hook = shmem_request_hook;
	shmem_request_hook = request_shared_memory;
	next_startup_hook = shmem_startup_hook;
	shmem_startup_hook = attach_shared_memory;
}

int64
shared_clock_tick(void)
{
	uint64 now = (uint64) Max(GetCurrentTimestamp(), 0);
	uint64 last = pg_atomic_read_u64(last_tick);

	while (!pg_atomic_compare_exchange_u64(last_tick, &last, Max(now, last + 1)))
		;
	return (int64) Max(now, last + 1);
}
