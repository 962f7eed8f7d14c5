/* Sleeping, under a name that pg_stat_activity shows from PostgreSQL 17 on. */
#pragma once

typedef enum WaitReason
{
	WAIT_FOR_WORK,
	WAIT_FOR_STREAM,
	WAIT_FOR_BROKER,
	WAIT_REASONS
} WaitReason;

/* Ends early if the process's latch is set, and resets it. It handles no interrupt. */
extern void wait_for(WaitReason reason, long milliseconds);
