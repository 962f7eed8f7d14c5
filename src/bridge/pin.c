#include "postgres.h"

#include "utils/memutils.h"

#include "bridge/pin.h"

static void
unpin(void *argument)
{
	Pinned *pinned = argument;

	if (--pinned->users == 0)
		MemoryContextDelete(pinned->memory);
}

void
pin_for_cache(Pinned *pinned, MemoryContext memory)
{
	MemoryContextSetParent(memory, CacheMemoryContext);
	pinned->memory = memory;
	pinned->users = 1;
}

void
unpin_for_cache(Pinned *pinned)
{
	unpin(pinned);
}

void
pin_for_current_context(Pinned *pinned)
{
	MemoryContextCallback *callback = palloc(sizeof(MemoryContextCallback));

	callback->func = unpin;
	callback->arg = pinned;
	MemoryContextRegisterResetCallback(CurrentMemoryContext, callback);
	pinned->users++;
}
