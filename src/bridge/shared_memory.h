/* What all processes share: the engine's counters, and a clock. */
#pragma once

extern void shared_memory_init(void);

/* The time in microseconds, but greater than any that a process has had since the server began. */
extern int64 shared_clock_tick(void);
