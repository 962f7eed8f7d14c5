// The tiered merge policy; docs/workers.md explains it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/abi/merge_plan.h"

namespace olap {

struct SegmentFacts {
  int64_t id = 0;  // ascends with arrival
  int64_t rows = 0;
  double fill = 0;  // 1 for a segment that has reached segment_size or segment_rows
  bool sealed = false;
  bool current = false;
  bool aged = false;  // its oldest row has reached seal_after
  uint32_t partition = 0;
  bool has_time = false;
  int64_t min_time = 0;
  int64_t deleted_rows = 0;  // among `rows`
  bool has_dropped_columns = false;
};

struct MergeTask {
  OlapMergeKind kind;
  std::vector<int64_t> segment_ids;
};

// The tasks share no segment, and the most urgent come first.
std::vector<MergeTask> plan_merges(std::span<const SegmentFacts> segments, OlapMergeGoal goal);

}  // namespace olap
