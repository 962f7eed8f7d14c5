#include "postgres.h"

#include "lib/ilist.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/memutils.h"

#include "bridge/error.h"
#include "bridge/job.h"
#include "bridge/settings.h"

/* Leaves the engine room for more kinds than OlapRequestKind has. */
#define MAX_REQUEST_KINDS 16

/*
 * A context's children die before its callbacks run, so the job cannot keep its memory below the
 * context whose callback destroys it. The owner has only the childless `guard` instead, whose
 * callback destroys the job and then `memory`.
 */
struct Job
{
	MemoryContext guard;
	MemoryContextCallback on_guard_deleted;
	MemoryContext memory;
	MemoryContext answer_memory; /* made at the first request */
	OlapJob *handle;
	bool ended;
	RequestHandler handlers[MAX_REQUEST_KINDS];
	void *states[MAX_REQUEST_KINDS];
	dlist_node link; /* in started_jobs, while it has a handle */
};

static dlist_head started_jobs = DLIST_STATIC_INIT(started_jobs);

static void
stop(Job *job)
{
	if (job->handle == NULL)
		return;
	dlist_delete(&job->link);
	olap_job_destroy(job->handle);
	job->handle = NULL;
}

static void
release(void *argument)
{
	Job *job = argument;

	stop(job);
	MemoryContextDelete(job->memory);
}

/* For the jobs whose memory the exit has not freed: no thread may run on into exit(). */
static void
stop_all(int code, Datum argument)
{
	while (!dlist_is_empty(&started_jobs))
		stop(dlist_head_element(Job, link, &started_jobs));
}

Job *
job_create(void)
{
	static bool exit_is_watched;

	/* before_shmem_exit() would break a caller's PG_ENSURE_ERROR_CLEANUP. */
	if (!exit_is_watched)
		on_shmem_exit(stop_all, 0);
	exit_is_watched = true;
	settings_apply();

	MemoryContext guard =
		AllocSetContextCreate(CurrentMemoryContext, "olap job guard", ALLOCSET_SMALL_SIZES);
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap job", ALLOCSET_DEFAULT_SIZES);
	Job *job = MemoryContextAllocZero(guard, sizeof(Job));

	job->guard = guard;
	job->memory = memory;
	job->on_guard_deleted.func = release;
	job->on_guard_deleted.arg = job;
	MemoryContextSetParent(memory, TopMemoryContext);
	MemoryContextRegisterResetCallback(guard, &job->on_guard_deleted);
	return job;
}

MemoryContext
job_memory(const Job *job)
{
	return job->memory;
}

void
job_serve(Job *job, OlapRequestKind kind, RequestHandler handler, void *state)
{
	if (kind >= MAX_REQUEST_KINDS)
		elog(ERROR, "olap request kind %d is out of range", (int) kind);
	job->handlers[kind] = handler;
	job->states[kind] = state;
}

void
job_start(Job *job, OlapJob *started, const OlapError *error)
{
	Assert(job->handle == NULL);
	if (started == NULL)
		raise_engine_error(error);
	job->handle = started;
	dlist_push_head(&started_jobs, &job->link);
}

OlapJob *
job_handle(const Job *job)
{
	return job->handle;
}

static void
serve(Job *job, const OlapRequest *request)
{
	if (request->kind >= MAX_REQUEST_KINDS || job->handlers[request->kind] == NULL)
		elog(ERROR, "unexpected olap request of kind %d", (int) request->kind);

	if (job->answer_memory == NULL)
		job->answer_memory =
			AllocSetContextCreate(job->memory, "olap answer", ALLOCSET_DEFAULT_SIZES);
	MemoryContextReset(job->answer_memory);

	MemoryContext caller = MemoryContextSwitchTo(job->answer_memory);

	job->handlers[request->kind](job->states[request->kind], request->body);
	MemoryContextSwitchTo(caller);
}

static const OlapRows *
step_to_rows(Job *job)
{
	const OlapRequest *request;
	OlapError error;

	error.sqlstate[0] = '\0';
	while ((request = olap_job_step(job->handle, &error)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		if (request->kind == OLAP_REQUEST_ROWS)
			return request->body;
		if (request->kind != OLAP_REQUEST_CHECK_INTERRUPTS)
			serve(job, request);
	}
	if (error.sqlstate[0] != '\0')
		raise_engine_error(&error);
	job->ended = true;
	return NULL;
}

const OlapRows *
job_next_rows(Job *job)
{
	MemoryContext caller = CurrentMemoryContext;
	const OlapRows *rows;

	if (job->ended)
		return NULL;
	if (job->handle == NULL)
		elog(ERROR, "olap job is not running");

	/* Its threads run only in here, and an error stops them before any cleanup begins. */
	PG_TRY();
	{
		rows = step_to_rows(job);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);
		stop(job);
		PG_RE_THROW();
	}
	PG_END_TRY();
	return rows;
}

void
job_run(Job *job)
{
	if (job_next_rows(job) != NULL)
		elog(ERROR, "olap job yielded rows unexpectedly");
	job_destroy(job);
}

void
job_destroy(Job *job)
{
	MemoryContextDelete(job->guard);
}
