#include "engine/write/merge_policy.h"

#include <algorithm>
#include <bit>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "engine/runtime/error.h"
#include "engine/segment/summary.h"

namespace olap {
namespace {

using Group = std::vector<const SegmentFacts*>;

// Each tier holds segments of 16 times the rows of the one below, so a row is rewritten about
// twice before it is sealed. Deleting a segment logs as much as writing it.
constexpr int kTierBits = 4;
constexpr int kLowestTierBits = 12;
constexpr size_t kOpenFanIn = 16;
// More for the lowest tier, whose segments cost a query next to nothing.
constexpr size_t kTinyFanIn = 32;
constexpr size_t kSealedFanIn = 8;
// A sealed segment at least this full is never merged.
constexpr double kSmallFill = 0.5;
// A segment is rewritten once one row in this many is deleted, so at most this many rows are
// written for each deleted one.
constexpr int64_t kRowsPerDeleted = 5;
// Sums of fills are inexact.
constexpr double kFillTolerance = 1e-9;

int tier_of(const SegmentFacts& segment) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(segment.rows)));
  return (std::max(bits - kLowestTierBits, 0) + kTierBits - 1) / kTierBits;
}

std::map<int, Group> by_tier(const Group& segments) {
  std::map<int, Group> tiers;
  for (const SegmentFacts* segment : segments) {
    tiers[tier_of(*segment)].push_back(segment);
  }
  return tiers;
}

// Leaves out those with more rows than all smaller ones together, or every merge of a few new rows
// would write thousands of older ones again.
Group without_outgrown(Group tiny) {
  Group by_size = tiny;
  std::ranges::sort(by_size, {}, &SegmentFacts::rows);
  int64_t rows = 0;
  for (size_t i = 0; i < by_size.size() && (i < kTinyFanIn / 2 || by_size[i]->rows <= rows); ++i) {
    rows += by_size[i]->rows;
  }
  std::erase_if(tiny, [rows](const SegmentFacts* segment) { return segment->rows > rows; });
  return tiny;
}

bool is_full(const Group& group) {
  double fill = 0;
  for (const SegmentFacts* segment : group) {
    fill += segment->fill;
  }
  return fill >= 1 - kFillTolerance;
}

// Cuts the sequence into groups that each fit one sealed segment.
std::vector<Group> pack(const Group& segments) {
  std::vector<Group> groups;
  double fill = 0;
  for (const SegmentFacts* segment : segments) {
    if (groups.empty() || fill + segment->fill > 1 + kFillTolerance) {
      groups.emplace_back();
      fill = 0;
    }
    groups.back().push_back(segment);
    fill += segment->fill;
  }
  return groups;
}

class Planner {
 public:
  explicit Planner(OlapMergeGoal goal) : goal_(goal) {}

  void plan_open(const Group& open) {
    const bool seal_all = goal_ == OLAP_GOAL_SEAL || std::ranges::any_of(open, &SegmentFacts::aged);
    std::vector<Group> groups = pack(open);
    if (!seal_all && !groups.empty() && !is_full(groups.back())) {
      merge_open_tiers(groups.back());
      groups.pop_back();
    }
    for (const Group& group : groups) {
      add(OLAP_MERGE_SEAL, group);
    }
  }

  // Merging across a large segment would give one that is wide in time, so each ends a run.
  void plan_sealed(const Group& sealed) {
    Group run;
    for (const SegmentFacts* segment : sealed) {
      if (segment->fill < kSmallFill) {
        run.push_back(segment);
      } else if (segment->has_time) {
        merge_small(std::exchange(run, {}));
      }
    }
    merge_small(run);
  }

  void add(OlapMergeKind kind, const Group& group) {
    MergeTask& task = tasks_.emplace_back(MergeTask{kind, {}});
    for (const SegmentFacts* segment : group) {
      task.segment_ids.push_back(segment->id);
    }
  }

  // Rewrites, each alone, those with too much that is deleted or dropped that no task has yet.
  void plan_purges(const Group& segments) {
    std::unordered_set<int64_t> taken;
    for (const MergeTask& task : tasks_) {
      taken.insert(task.segment_ids.begin(), task.segment_ids.end());
    }
    for (const SegmentFacts* segment : segments) {
      // A tiny open segment waits for its tier's merge, or each UPDATE of a hot row would cause
      // one.
      const bool is_due =
          goal_ == OLAP_GOAL_COMPACT || (segment->deleted_rows * kRowsPerDeleted >= segment->rows &&
                                         (segment->sealed || tier_of(*segment) > 0));
      const bool has_garbage =
          segment->deleted_rows > 0 || (goal_ == OLAP_GOAL_COMPACT && segment->has_dropped_columns);
      if (has_garbage && is_due && !taken.contains(segment->id)) {
        add(segment->sealed ? OLAP_MERGE_REBUILD : OLAP_MERGE_OPEN, {segment});
      }
    }
  }

  std::vector<MergeTask> finish() {
    std::ranges::stable_sort(tasks_, {}, &MergeTask::kind);
    return std::move(tasks_);
  }

 private:
  void merge_open_tiers(const Group& open) {
    for (const auto& [tier, group] : by_tier(open)) {
      if (group.size() >= (tier == 0 ? kTinyFanIn : kOpenFanIn)) {
        add(OLAP_MERGE_OPEN, tier == 0 ? without_outgrown(group) : group);
      }
    }
  }

  void merge_small(Group run) {
    if (goal_ == OLAP_GOAL_COMPACT) {
      merge_packed(run);
      return;
    }
    std::erase_if(run, [](const SegmentFacts* segment) { return !segment->aged; });
    for (const auto& [tier, group] : by_tier(run)) {
      if (group.size() >= kSealedFanIn) {
        merge_packed(group);
      }
    }
  }

  void merge_packed(const Group& small) {
    for (const Group& group : pack(small)) {
      if (group.size() > 1) {
        add(OLAP_MERGE_SEALED, group);
      }
    }
  }

  OlapMergeGoal goal_;
  std::vector<MergeTask> tasks_;
};

bool has_dropped_columns(const Summary& summary) {
  int kept = 0;
  for (int column = 0; column < summary.table().column_count; ++column) {
    kept += summary.column(column).stored ? 1 : 0;
  }
  return kept < summary.header().column_count;
}

SegmentFacts facts_of(const OlapTable& table, const OlapMergeCandidate& candidate) {
  const Summary summary(table, candidate.segment);
  const auto share = [](int64_t part, int64_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  };
  return {
      .id = candidate.segment.id,
      .rows = summary.row_count(),
      .fill = std::max(share(summary.row_count(), table.segment_rows),
                       share(candidate.stored_bytes, table.segment_size)),
      .sealed = summary.sealed(),
      .current = olap_segment_is_current(&table, &candidate.segment),
      .aged = candidate.time_left <= 0,
      .partition = summary.header().partition,
      .has_time = table.time_column >= 0,
      .min_time = table.time_column >= 0 ? summary.column(table.time_column).shape.range.min : 0,
      .deleted_rows = candidate.deleted_rows,
      .has_dropped_columns = summary.sealed() && has_dropped_columns(summary),
  };
}

}  // namespace

std::vector<MergeTask> plan_merges(std::span<const SegmentFacts> segments, OlapMergeGoal goal) {
  Group in_time_order;
  for (const SegmentFacts& segment : segments) {
    in_time_order.push_back(&segment);
  }
  std::ranges::sort(in_time_order, {}, [](const SegmentFacts* segment) {
    return std::pair(segment->min_time, segment->id);
  });

  Planner planner(goal);
  Group open;
  std::map<uint32_t, Group> sealed_by_partition;
  for (const SegmentFacts* segment : in_time_order) {
    if (!segment->sealed) {
      open.push_back(segment);
    } else if (segment->current) {
      sealed_by_partition[segment->partition].push_back(segment);
    } else if (goal != OLAP_GOAL_COMPACT) {
      planner.add(OLAP_MERGE_REBUILD, {segment});
    }
  }
  if (goal != OLAP_GOAL_COMPACT) {
    planner.plan_open(open);
  }
  if (goal != OLAP_GOAL_SEAL) {
    for (const auto& [partition, sealed] : sealed_by_partition) {
      planner.plan_sealed(sealed);
    }
    planner.plan_purges(in_time_order);
  }
  return planner.finish();
}

}  // namespace olap

bool olap_plan_merges(const OlapTable* table, OlapMergeGoal goal, OlapMergeCandidate* candidates,
                      int count, int* task_count, OlapError* error) {
  return olap::guarded(error, [&] {
    std::vector<olap::SegmentFacts> segments;
    std::unordered_map<int64_t, OlapMergeCandidate*> by_id;
    for (OlapMergeCandidate& candidate : std::span(candidates, count)) {
      segments.push_back(olap::facts_of(*table, candidate));
      by_id[candidate.segment.id] = &candidate;
      candidate.task = -1;
    }
    *task_count = 0;
    for (const olap::MergeTask& task : olap::plan_merges(segments, goal)) {
      for (const int64_t id : task.segment_ids) {
        by_id[id]->task = *task_count;
        by_id[id]->kind = task.kind;
      }
      ++*task_count;
    }
  });
}
