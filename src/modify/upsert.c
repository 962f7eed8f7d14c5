#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "bridge/codec.h"
#include "modify/deleter.h"
#include "modify/tombstones.h"
#include "modify/upsert.h"
#include "store/deltas.h"
#include "store/segments.h"

typedef struct BeatenRows
{
	int64 segment_id;
	int64 segment_rows;
	size_t count;
	uint32 rows[FLEXIBLE_ARRAY_MEMBER];
} BeatenRows;

struct UpsertOutcome
{
	const Upserter *upserter;
	MemoryContext memory;
	List *beaten;
	TombstoneChanges tombstones;
	bool was_stored;
};

/* One job. */
typedef struct Contest
{
	const KeyTerms *key;
	Job *job;
	Snapshot snapshot;
	Snapshot latest; /* NULL unless the job also reads segments that `snapshot` does not see */
	const SegmentList *list;
	OlapKeyedTable table;
	UpsertOutcome *outcome;
	TombstoneScan *tombstones;
	int64 last_tombstone;
} Contest;

static Snapshot
with_running_command(Snapshot snapshot)
{
	PushCopiedSnapshot(snapshot);
	GetActiveSnapshot()->curcid = GetCurrentCommandId(false) + 1;
	snapshot = RegisterSnapshot(GetActiveSnapshot());
	PopActiveSnapshot();
	return snapshot;
}

static Snapshot
register_own_snapshot(void)
{
	return with_running_command(IsolationUsesXactSnapshot() ? GetTransactionSnapshot()
															: GetLatestSnapshot());
}

static void
answer_with_tombstone(Contest *contest, OlapKeyRequest *request)
{
	const OlapKey *key = &contest->key->engine;
	Tombstone found;

	request->values = NULL;
	if (!tombstones_next(contest->tombstones, &found))
		return;

	OlapValue *terms = palloc((key->key_count + key->rank_count) * sizeof(OlapValue));

	for (int i = 0; i < key->key_count + key->rank_count; i++)
		terms[i] = found.row[key->columns[i].position];
	request->values = terms;
	request->hash = found.hash;
	contest->last_tombstone = found.number;
}

static void
note_change(Contest *contest, const OlapKeyRequest *request)
{
	UpsertOutcome *outcome = contest->outcome;
	MemoryContext caller = MemoryContextSwitchTo(outcome->memory);

	if (request->kind == OLAP_KEY_DROP_TOMBSTONE)
		tombstones_note_drop(&outcome->tombstones, contest->last_tombstone);
	else if (request->kind == OLAP_KEY_ADD_TOMBSTONE)
		tombstones_note_add(&outcome->tombstones, contest->key->table, &contest->key->engine,
							request->hash, request->values);
	else
	{
		size_t size = request->row_count * sizeof(uint32);
		BeatenRows *beaten = MemoryContextAllocHuge(outcome->memory, sizeof(BeatenRows) + size);

		beaten->segment_id = contest->table.segments[request->segment].id;
		beaten->segment_rows =
			contest->list->infos[segment_list_find(contest->list, beaten->segment_id)].row_count;
		beaten->count = request->row_count;
		memcpy(beaten->rows, request->rows, size);
		outcome->beaten = lappend(outcome->beaten, beaten);
	}
	MemoryContextSwitchTo(caller);
}

static void
serve_key_request(void *state, void *body)
{
	Contest *contest = state;
	OlapKeyRequest *request = body;

	if (request->kind == OLAP_KEY_SEEK_TOMBSTONE)
		tombstones_seek(contest->tombstones, request->hash);
	if (request->kind == OLAP_KEY_SEEK_TOMBSTONE || request->kind == OLAP_KEY_NEXT_TOMBSTONE)
		answer_with_tombstone(contest, request);
	else if (request->kind == OLAP_KEY_COMPARE)
		request->order = key_terms_compare(contest->key, request->column, request->values);
	else
		note_change(contest, request);
}

/* The latest snapshot can read the segments that only it lists, and the own one all others. */
static void
read_chunk(void *state, void *body)
{
	const Contest *contest = state;
	OlapReadChunk *request = body;

	segment_read_chunk(contest->key->table, contest->snapshot, request);
	if (request->data.data == NULL && contest->latest != NULL)
		segment_read_chunk(contest->key->table, contest->latest, request);
}

/* A segment from before the table had its key has no index, but then no row left either. */
static const OlapSegment *
segments_with_rows(const SegmentList *list, const SegmentList *except, int *count)
{
	OlapSegment *segments = palloc(list->count * sizeof(OlapSegment));

	*count = 0;
	for (int i = 0; i < list->count; i++)
	{
		if (list->infos[i].deleted_rows < list->infos[i].row_count &&
			(except == NULL || segment_list_find(except, list->segments[i].id) < 0))
			segments[(*count)++] = list->segments[i];
	}
	return segments;
}

static Contest *
begin_contest(const Upserter *upserter, bool decides)
{
	const Table *table = upserter->key->table;
	Job *job = job_create();
	MemoryContext caller = MemoryContextSwitchTo(job_memory(job));
	Contest *contest = palloc0(sizeof(Contest));
	OlapKeyedTable *keyed = &contest->table;

	contest->key = upserter->key;
	contest->job = job;
	contest->snapshot = register_own_snapshot();

	const SegmentList *list = segment_list_read(table, contest->snapshot);

	contest->list = list;
	keyed->table = &table->stored;
	keyed->key = upserter->key->engine;
	keyed->segments = segments_with_rows(list, NULL, &keyed->segment_count);
	if (decides && IsolationUsesXactSnapshot())
	{
		contest->latest = with_running_command(GetLatestSnapshot());
		keyed->unseen = segments_with_rows(segment_list_read(table, contest->latest), list,
										   &keyed->unseen_count);
	}
	if (decides && keyed->key.has_tombstones)
		contest->tombstones = tombstones_open(table);
	job_serve(job, OLAP_REQUEST_READ_CHUNK, read_chunk, contest);
	job_serve(job, OLAP_REQUEST_KEY, serve_key_request, contest);
	MemoryContextSwitchTo(caller);
	return contest;
}

static void
end_contest(Contest *contest)
{
	if (contest->tombstones != NULL)
		tombstones_close(contest->tombstones);
	UnregisterSnapshot(contest->latest);
	UnregisterSnapshot(contest->snapshot);
	job_destroy(contest->job);
}

static UpsertOutcome *
run_to_outcome(const Upserter *upserter, Contest *contest)
{
	UpsertOutcome *outcome = palloc0(sizeof(UpsertOutcome));

	outcome->upserter = upserter;
	outcome->memory = CurrentMemoryContext;
	contest->outcome = outcome;
	job_next_rows(contest->job);
	end_contest(contest);
	return outcome;
}

UpsertOutcome *
upsert_decide(const Upserter *upserter)
{
	/* The old row of an UPDATE is no rival of the new one. */
	deleters_flush(upserter->key->table->relid, upserter->command + 1);

	Contest *contest = begin_contest(upserter, true);
	OlapError error;

	job_start(contest->job, olap_upsert_start(&contest->table, upserter->buffer, &error), &error);
	return run_to_outcome(upserter, contest);
}

/* For rows that were just found in the latest list: no conflict or merge has to be looked for. */
static void
add_deltas(const UpsertOutcome *outcome)
{
	ListCell *cell;

	foreach(cell, outcome->beaten)
	{
		const BeatenRows *beaten = lfirst(cell);
		int64 added = 0;

		CHECK_FOR_INTERRUPTS();
		if (beaten->rows[beaten->count - 1] >= beaten->segment_rows)
			codec_report_damage();

		OlapBytes rows =
			row_set_add((OlapBytes){0}, beaten->rows, beaten->count, beaten->segment_rows, &added);

		delta_add_encoded(outcome->upserter->key->table, beaten->segment_id, rows,
						  outcome->upserter->command);
	}
}

static void
delete_beaten_rows(const UpsertOutcome *outcome)
{
	const Upserter *upserter = outcome->upserter;
	Snapshot snapshot = register_own_snapshot();
	Deleter *deleter = deleter_open(upserter->relation, snapshot, upserter->command);
	ListCell *cell;

	deleter_keep_segments(deleter);
	foreach(cell, outcome->beaten)
	{
		const BeatenRows *beaten = lfirst(cell);
		int position = segment_list_find(deleter_list(deleter), beaten->segment_id);

		CHECK_FOR_INTERRUPTS();
		/* A segment that is stored again after a rollback gets another id. */
		if (position < 0)
			ereport(ERROR, (errcode(ERRCODE_TRANSACTION_ROLLBACK),
							errmsg("an upsert into olap table \"%s\" was undone by an error that "
								   "was caught",
								   RelationGetRelationName(upserter->relation))));
		for (size_t i = 0; i < beaten->count; i++)
			deleter_delete_row(deleter, (RowPlace){position, beaten->rows[i]});
	}
	deleter_close(deleter);
	UnregisterSnapshot(snapshot);
}

void
upsert_store(UpsertOutcome *outcome)
{
	if (!IsolationUsesXactSnapshot() && !outcome->was_stored)
		add_deltas(outcome);
	else if (outcome->beaten != NIL)
		delete_beaten_rows(outcome);
	outcome->was_stored = true;
	tombstones_store(outcome->upserter->key->table, &outcome->tombstones,
					 outcome->upserter->command);
}

static bool
find_row(const Upserter *upserter, const OlapValue *row, Datum *values, bool *nulls,
		 int64 *position)
{
	Contest *contest = begin_contest(upserter, false);
	int log = upserter->key->table->hidden[HIDDEN_LOG_POSITION];
	OlapError error;

	job_start(contest->job, olap_key_find_start(&contest->table, upserter->buffer, row, &error),
			  &error);

	const OlapRows *found = job_next_rows(contest->job);

	if (found != NULL && values != NULL)
	{
		memset(nulls, true, RelationGetDescr(upserter->relation)->natts * sizeof(bool));
		table_decode_row(upserter->key->table, found->values, values, nulls);
	}
	if (found != NULL && position != NULL && found->values[log].kind != OLAP_VALUE_NULL)
		*position = found->values[log].integer;
	/* Destroying a job that has not ended would cost an exception. */
	job_next_rows(contest->job);
	end_contest(contest);
	return found != NULL;
}

bool
upsert_find(const Upserter *upserter, const OlapValue *row, Datum *values, bool *nulls)
{
	return find_row(upserter, row, values, nulls, NULL);
}

int64
upsert_find_position(const Upserter *upserter, const OlapValue *row)
{
	int64 position = PG_INT64_MIN;

	find_row(upserter, row, NULL, NULL, &position);
	return position;
}

void
upsert_delete_up_to(const Upserter *upserter, int64 limit)
{
	const int *hidden = upserter->key->table->hidden;
	/* The hashes are in the index, and their column is all NULL. */
	int column = hidden[hidden[HIDDEN_LOG_POSITION] >= 0 ? HIDDEN_LOG_POSITION : HIDDEN_KEY_HASH];
	Contest *contest = begin_contest(upserter, false);
	OlapError error;

	job_start(contest->job, olap_remove_up_to_start(&contest->table, column, limit, &error),
			  &error);
	upsert_store(run_to_outcome(upserter, contest));
}
