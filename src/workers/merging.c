#include "postgres.h"

#include "access/xact.h"
#include "common/int.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "bridge/error.h"
#include "store/merge.h"
#include "workers/board.h"
#include "workers/merging.h"

/*
 * The positions of the segments that may be merged. An old snapshot sees some that another merge
 * has replaced since; their replacements it does not see, and so must leave alone too. Nor may
 * it come to see, in a merge of its own, the deletes of later transactions.
 */
static int
find_mergeable(const MergePlan *plan, int *positions)
{
	const SegmentList *latest = plan->list;
	int count = 0;

	if (IsolationUsesXactSnapshot())
	{
		PushActiveSnapshot(GetLatestSnapshot());
		latest = segment_list_read(plan->table, GetActiveSnapshot());
		PopActiveSnapshot();
	}
	for (int i = 0; i < plan->list->count; i++)
	{
		int position = segment_list_find(latest, plan->list->segments[i].id);

		if (position >= 0 &&
			latest->infos[position].deleted_rows == plan->list->infos[i].deleted_rows)
			positions[count++] = i;
	}
	return count;
}

static OlapMergeCandidate
describe_candidate(MergePlan *plan, int position, TimestampTz now)
{
	const SegmentInfo *info = &plan->list->infos[position];
	TimestampTz aged;

	if (pg_add_s64_overflow(Max(info->created, 0), plan->table->seal_after, &aged))
		aged = DT_NOEND;
	if (!info->sealed)
		plan->next_seal = Min(plan->next_seal, aged);
	return (OlapMergeCandidate){.segment = plan->list->segments[position],
								.stored_bytes = info->stored_bytes,
								.deleted_rows = info->deleted_rows,
								.time_left = aged - now};
}

static void
gather_tasks(MergePlan *plan, const OlapMergeCandidate *candidates, const int *positions, int count)
{
	plan->tasks = palloc0(sizeof(MergeTask) * plan->task_count);
	for (int i = 0; i < count; i++)
	{
		if (candidates[i].task >= 0)
			plan->tasks[candidates[i].task].count++;
	}
	for (int i = 0; i < plan->task_count; i++)
	{
		plan->tasks[i].positions = palloc(sizeof(int) * plan->tasks[i].count);
		plan->tasks[i].count = 0;
	}
	for (int i = 0; i < count; i++)
	{
		if (candidates[i].task < 0)
			continue;

		MergeTask *task = &plan->tasks[candidates[i].task];

		task->kind = candidates[i].kind;
		task->positions[task->count++] = positions[i];
		task->row_count += plan->list->infos[positions[i]].row_count;
	}
}

MergePlan *
merges_plan(const Table *table, OlapMergeGoal goal)
{
	MergePlan *plan = palloc0(sizeof(MergePlan));
	TimestampTz now = GetCurrentTimestamp();
	OlapError error;

	plan->table = table;
	plan->snapshot = GetActiveSnapshot();
	plan->list = segment_list_read(table, plan->snapshot);
	plan->next_seal = DT_NOEND;

	int *positions = palloc(sizeof(int) * plan->list->count);
	int count = find_mergeable(plan, positions);
	OlapMergeCandidate *candidates = palloc(sizeof(OlapMergeCandidate) * count);

	for (int i = 0; i < count; i++)
		candidates[i] = describe_candidate(plan, positions[i], now);
	if (!olap_plan_merges(&table->stored, goal, candidates, count, &plan->task_count, &error))
		raise_engine_error(&error);
	gather_tasks(plan, candidates, positions, count);
	return plan;
}

/* The table that this process is shown as merging. */
static Oid shown_table = InvalidOid;

static void
hide_progress(int code, Datum argument)
{
	if (!OidIsValid(shown_table))
		return;
	board_lock();
	board_table(shown_table)->progress = (Progress){0};
	board_unlock();
	shown_table = InvalidOid;
}

static void
show_progress(Oid relid, Progress progress)
{
	/* Not PG_ENSURE_ERROR_CLEANUP: the first job of a process adds an exit callback above it. */
	static bool hides_at_exit = false;

	if (!hides_at_exit)
		before_shmem_exit(hide_progress, 0);
	hides_at_exit = true;
	shown_table = relid;
	board_lock();
	board_table(relid)->progress = progress;
	board_unlock();
}

static void
run_task(const MergePlan *plan, const MergeTask *task)
{
	const Merge *merge = merge_build(plan->table, plan->snapshot, plan->list, task->positions,
									 task->count, task->kind != OLAP_MERGE_OPEN);

	table_take_turn(plan->table, true);
	merge_swap(merge);
}

static void
run_tasks(const MergePlan *plan, int task_count)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "olap merge", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(memory);
	Progress progress = {.pid = MyProcPid, .started = GetCurrentTimestamp()};

	for (int i = 0; i < plan->task_count; i++)
		progress.total += plan->tasks[i].row_count;
	for (int i = 0; i < task_count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		progress.kind = plan->tasks[i].kind;
		show_progress(plan->table->relid, progress);
		run_task(plan, &plan->tasks[i]);
		progress.done += plan->tasks[i].row_count;
		MemoryContextReset(memory);
	}
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(memory);
}

void
merges_run(const MergePlan *plan, int task_count)
{
	PG_TRY();
	{
		run_tasks(plan, task_count);
	}
	PG_FINALLY();
	{
		hide_progress(0, 0);
	}
	PG_END_TRY();
}
