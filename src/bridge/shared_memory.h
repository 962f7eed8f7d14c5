/* What all processes share: the engine's counters, and a clock. */
#pragma once

extern void shared_memory_init(void);
/* From _PG_init(). Once there is shared memory, `*address` is that of `size` bytes, zeroed once. */
extern void shared_memory_reserve(const char *name, Size size, void **address);

/* The time in microseconds, but greater than any that a process has had since the server began. */
extern int64 shared_clock_tick(void);
/* Makes all later ticks greater than `time`. */
extern void shared_clock_advance(int64 time);

/* Declares that this process is at work on the table with the ticks that it takes from now on. */
extern void shared_clock_hold(Oid relid);
/* Ends all its holds. */
extern void shared_clock_release(void);
/* A time before which no process is at work on the table with a tick, nor will be. */
extern int64 shared_clock_settled(Oid relid);
