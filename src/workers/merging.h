/*
 * Planning and running merges, for workers and for olap.seal() alike.
 *
 * The caller holds MERGE_LOCK on the table. As for VACUUM, that keeps out DDL and other merges, but
 * no reader or writer.
 */
#pragma once

#include "storage/lockdefs.h"

#include "store/segment_list.h"

#define MERGE_LOCK ShareUpdateExclusiveLock

typedef struct MergeTask
{
	OlapMergeKind kind;
	int *positions; /* in the plan's list */
	int count;
	int64 row_count;
} MergeTask;

typedef struct MergePlan
{
	const Table *table;
	Snapshot snapshot;
	const SegmentList *list;
	MergeTask *tasks; /* most urgent first */
	int task_count;
	TimestampTz next_seal; /* when an open segment reaches seal_after, or DT_NOEND */
} MergePlan;

/* For the active snapshot, which must be taken under the lock and last as long as the plan. */
extern MergePlan *merges_plan(const Table *table, OlapMergeGoal goal);

/* Runs the plan's first tasks, and shows them in olap.progress. */
extern void merges_run(const MergePlan *plan, int task_count);
