/* olap.retry_rejected() and olap.prune_rejected(). */
#include "postgres.h"

#include "fmgr.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "stream/config.h"
#include "stream/control.h"
#include "stream/rejected.h"

PG_FUNCTION_INFO_V1(olap_retry_rejected);
PG_FUNCTION_INFO_V1(olap_prune_rejected);

typedef struct Retry
{
	RejectedScan *scan;
	bool scan_has_ended;
	Slice slice;
	OlapMessage messages[SLICE_MESSAGES];
	Rejected rejected[SLICE_MESSAGES];
} Retry;

typedef struct Pruning
{
	TimestampTz before;
	int64 count;
} Pruning;

/* A message must not mean something else in this session than in a worker. */
static void
adopt_worker_settings(void)
{
	static const char *const settings[][2] = {
		{"search_path", "pg_catalog, pg_temp"},
		{"array_nulls", "on"},
		{"datestyle", NULL},
		{"intervalstyle", NULL},
	};

	for (size_t i = 0; i < lengthof(settings); i++)
		set_config_option(settings[i][0], settings[i][1], PGC_USERSET, PGC_S_SESSION,
						  GUC_ACTION_SAVE, true, ERROR, false);
}

static void
read_slice(Retry *retry)
{
	Slice *slice = &retry->slice;

	slice->messages = retry->messages;
	slice->is_retry = true;
	slice->count = 0;
	for (size_t bytes = 0; slice->count < SLICE_MESSAGES && bytes < SLICE_BYTES; slice->count++)
	{
		const Rejected *rejected = rejected_scan_next(retry->scan);
		size_t i = slice->count;

		retry->scan_has_ended = rejected == NULL;
		if (rejected == NULL)
			return;
		retry->rejected[i] = *rejected;
		retry->messages[i] = rejected_scan_message(retry->scan);
		slice->logs[i] = rejected->origin.log;
		slice->arrivals[i] = rejected->arrival;
		bytes += retry->messages[i].key.size + retry->messages[i].value.size;
	}
}

/* Returns how many are no longer rejected. */
static int64
settle_slice(Retry *retry)
{
	int64 taken = 0;

	for (size_t i = 0; i < retry->slice.count; i++)
	{
		const char *reason = retry->slice.reasons[i];

		if (reason != NULL)
			rejected_set_reason(retry->scan, &retry->rejected[i], reason);
		else
			rejected_remove(retry->scan, &retry->rejected[i]);
		taken += reason == NULL;
	}
	return taken;
}

static void
retry_stream(void *taken, Relation relation, const Table *table, StreamState *state)
{
	adopt_worker_settings();

	Retry *retry = palloc0(sizeof(Retry));
	Snapshot latest = RegisterSnapshot(GetLatestSnapshot());
	Ingestion *ingestion = ingestion_begin(relation, table, stream_config_read(table), NULL, 0);
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap retry", ALLOCSET_DEFAULT_SIZES);

	retry->scan = rejected_scan_begin(table, state, latest);
	while (!retry->scan_has_ended)
	{
		MemoryContext caller = MemoryContextSwitchTo(memory);

		read_slice(retry);
		ingestion_run(ingestion, &retry->slice);
		*(int64 *) taken += settle_slice(retry);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(memory);
	}
	rejected_scan_end(retry->scan);
	ingestion_finish(ingestion);
	UnregisterSnapshot(latest);
}

Datum
olap_retry_rejected(PG_FUNCTION_ARGS)
{
	int64 taken = 0;

	control_streams(PG_GETARG_OID(0), "olap.retry_rejected()", retry_stream, &taken);
	PG_RETURN_INT64(taken);
}

static void
prune_stream(void *argument, Relation relation, const Table *table, StreamState *state)
{
	Pruning *pruning = argument;
	Snapshot latest = RegisterSnapshot(GetLatestSnapshot());
	RejectedScan *scan = rejected_scan_begin(table, state, latest);
	const Rejected *rejected;

	while ((rejected = rejected_scan_next(scan)) != NULL)
	{
		if (rejected->at >= pruning->before)
			continue;
		rejected_remove(scan, rejected);
		pruning->count++;
	}
	rejected_scan_end(scan);
	UnregisterSnapshot(latest);
}

Datum
olap_prune_rejected(PG_FUNCTION_ARGS)
{
	Pruning pruning = {.before = PG_GETARG_TIMESTAMPTZ(1)};

	control_streams(PG_GETARG_OID(0), "olap.prune_rejected()", prune_stream, &pruning);
	PG_RETURN_INT64(pruning.count);
}
