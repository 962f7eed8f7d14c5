// Deciding which segments of a table to merge, seal or rebuild.
#pragma once

#include "engine/abi/segment.h"

typedef enum OlapMergeGoal {
  OLAP_GOAL_BACKGROUND,  // only what is due
  OLAP_GOAL_SEAL,        // leave no segment open or out of date
  OLAP_GOAL_COMPACT,     // merge the small sealed segments, and leave no deleted row
} OlapMergeGoal;

// Most urgent first. All but the first write sealed segments.
typedef enum OlapMergeKind {
  OLAP_MERGE_OPEN,
  OLAP_MERGE_SEAL,
  OLAP_MERGE_REBUILD,
  OLAP_MERGE_SEALED,
} OlapMergeKind;

typedef struct OlapMergeCandidate {
  OlapSegment segment;
  int64_t stored_bytes;
  int64_t deleted_rows;
  // Microseconds until its oldest row reaches seal_after; not positive once it has.
  int64_t time_left;

  // The plan. Segments with the same task are merged together; -1 leaves one alone.
  int task;
  OlapMergeKind kind;
} OlapMergeCandidate;

// Numbers the tasks from 0, most urgent first.
OLAP_API bool olap_plan_merges(const OlapTable* table, OlapMergeGoal goal,
                               OlapMergeCandidate* candidates, int count, int* task_count,
                               OlapError* error);
