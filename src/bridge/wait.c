#include "postgres.h"

#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/wait_event.h"

#include "bridge/wait.h"

static uint32
wait_event(WaitReason reason)
{
#if PG_VERSION_NUM >= 170000
	static const char *const names[] = {"OlapWorkerIdle", "OlapStreamCatchUp", "OlapBroker"};
	static uint32 events[WAIT_REASONS];

	if (events[reason] == 0)
		events[reason] = WaitEventExtensionNew(names[reason]);
	return events[reason];
#else
	return PG_WAIT_EXTENSION;
#endif
}

void
wait_for(WaitReason reason, long milliseconds)
{
	WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, milliseconds,
			  wait_event(reason));
	ResetLatch(MyLatch);
}
