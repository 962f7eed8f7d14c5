/*
 * Owning an engine job, and serving its requests.
 *
 *     Job *job = job_create();
 *     segment_serve_reads(job, table, snapshot);
 *     job_start(job, olap_query_start(plan, &error), &error);
 *     while ((rows = job_next_rows(job)) != NULL)
 *         ...
 *     job_destroy(job);
 *
 * A job belongs to the memory context that was current at job_create(), and is destroyed when that
 * is reset or deleted, or the process exits. It may borrow from that context, from its ancestors,
 * and from job_memory() and its children: all of those outlive it. Other children of the owning
 * context may die first.
 */
#pragma once

#include "engine/olap_engine.h"

typedef struct Job Job;

/*
 * Serves one request; `body` has the type that OlapRequestKind names. It runs in a memory context
 * that lasts until the engine is done with the answer, and may raise an error.
 */
typedef void (*RequestHandler)(void *state, void *body);

extern Job *job_create(void);
extern MemoryContext job_memory(const Job *job);

/* Sets the handler for one kind of request. Interrupts and rows need none. */
extern void job_serve(Job *job, OlapRequestKind kind, RequestHandler handler, void *state);

/* Takes over what an olap_*_start function returned, or raises its error. */
extern void job_start(Job *job, OlapJob *started, const OlapError *error);

/* The engine's handle, for olap_query_stats(). NULL after an error. */
extern OlapJob *job_handle(const Job *job);

/* Runs to the next rows, which are valid until the next call. NULL at the end, and ever after. */
extern const OlapRows *job_next_rows(Job *job);

/* Runs a job that yields no rows to its end, and destroys it. */
extern void job_run(Job *job);

extern void job_destroy(Job *job);
