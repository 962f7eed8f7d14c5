#include "postgres.h"

#include <unistd.h>

#include "miscadmin.h"
#include "port/atomics.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/proc.h"
#include "storage/shmem.h"
#include "utils/timestamp.h"

#include "bridge/settings.h"
#include "bridge/shared_memory.h"
#include "engine/olap_engine.h"

typedef struct Hold
{
	pg_atomic_uint64 since; /* 0 if there is none */
	pg_atomic_uint32 relid;
} Hold;

typedef struct Reservation
{
	const char *name;
	Size size;
	void **address;
} Reservation;

#define MAX_RESERVATIONS 4

static Reservation reservations[MAX_RESERVATIONS];
static int reservation_count;
static void *engine_state;
static pg_atomic_uint64 *last_tick;
static Hold *holds; /* one for each backend */
static shmem_request_hook_type next_request_hook;
static shmem_startup_hook_type next_startup_hook;

static void
request_shared_memory(void)
{
	if (next_request_hook != NULL)
		next_request_hook();
	for (int i = 0; i < reservation_count; i++)
		RequestAddinShmemSpace(CACHELINEALIGN(reservations[i].size));
	RequestAddinShmemSpace(PG_CACHE_LINE_SIZE);
	RequestAddinShmemSpace(CACHELINEALIGN(MaxBackends * sizeof(Hold)));
}

static void
attach_shared_memory(void)
{
	bool found;

	if (next_startup_hook != NULL)
		next_startup_hook();

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	for (const Reservation *own = reservations; own < reservations + reservation_count; own++)
	{
		*own->address = ShmemInitStruct(own->name, own->size, &found);
		if (!found)
			memset(*own->address, 0, own->size);
	}
	last_tick = ShmemInitStruct("olap_fdw clock", sizeof(*last_tick), &found);
	holds = ShmemInitStruct("olap_fdw clock holds", MaxBackends * sizeof(Hold), &found);
	if (!found)
	{
		for (int i = 0; i < MaxBackends; i++)
		{
			pg_atomic_init_u64(&holds[i].since, 0);
			pg_atomic_init_u32(&holds[i].relid, InvalidOid);
		}
		pg_atomic_init_u64(last_tick, 0);
	}
	LWLockRelease(AddinShmemInitLock);
	olap_attach_shared_state(engine_state);

	/* The count of cached bytes starts at zero, and a crash may have left torn files. */
	if (!found && access(settings_cache_path(), F_OK) == 0)
		rmtree(settings_cache_path(), true);
}

void
shared_memory_reserve(const char *name, Size size, void **address)
{
	if (reservation_count == MAX_RESERVATIONS)
		elog(ERROR, "too many reservations of shared memory");
	reservations[reservation_count++] = (Reservation){name, size, address};
}

void
shared_memory_init(void)
{
	shared_memory_reserve("olap_fdw engine", olap_shared_state_size(), &engine_state);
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

void
shared_clock_advance(int64 time)
{
	uint64 last = pg_atomic_read_u64(last_tick);

	while ((int64) last < time && !pg_atomic_compare_exchange_u64(last_tick, &last, time))
		;
}

static Hold *
own_hold(void)
{
	return &holds[MyProc - ProcGlobal->allProcs];
}

/* A tick is a full barrier: whoever has a later one sees the hold. */
void
shared_clock_hold(Oid relid)
{
	Hold *hold = own_hold();

	if (pg_atomic_read_u64(&hold->since) == 0)
	{
		pg_atomic_write_u32(&hold->relid, relid);
		pg_atomic_write_u64(&hold->since, pg_atomic_read_u64(last_tick) + 1);
	}
	else if (pg_atomic_read_u32(&hold->relid) != relid)
		pg_atomic_write_u32(&hold->relid, InvalidOid);
}

void
shared_clock_release(void)
{
	pg_atomic_exchange_u64(&own_hold()->since, 0);
}

int64
shared_clock_settled(Oid relid)
{
	int64 settled = shared_clock_tick();

	for (int i = 0; i < MaxBackends; i++)
	{
		int64 since = (int64) pg_atomic_read_u64(&holds[i].since);
		Oid held = pg_atomic_read_u32(&holds[i].relid);

		if (since != 0 && (held == relid || !OidIsValid(held)))
			settled = Min(settled, since);
	}
	pg_memory_barrier();
	return settled;
}
