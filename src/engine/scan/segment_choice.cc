#include "engine/scan/segment_choice.h"

#include <algorithm>

#include "engine/runtime/job.h"
#include "engine/segment/partition.h"

namespace olap {
namespace {

// Not a std::optional, whose return through memory stalls this loop.
constexpr OlapPruneCause kKept = OLAP_PRUNE_CAUSES;

// Why no row of the segment can pass, if the summary shows that.
OlapPruneCause rule_out(const Predicate& predicate, const Summary& summary) {
  if (predicate.kind == Predicate::Kind::kColumn) {
    const ColumnSummary column = summary.column(predicate.column);
    if (predicate.values.judge(column, summary.row_count()) != Verdict::kNone) {
      return kKept;
    }
    return predicate.column == summary.table().time_column ? OLAP_PRUNED_BY_TIME
                                                           : OLAP_PRUNED_BY_MIN_MAX;
  }
  if (predicate.kind == Predicate::Kind::kSearch) {
    return kKept;
  }
  const bool any_suffices = predicate.kind == Predicate::Kind::kAnd;
  bool only_time = !predicate.children.empty();
  for (const Predicate& child : predicate.children) {
    const OlapPruneCause cause = rule_out(child, summary);
    if ((cause != kKept) == any_suffices) {
      return cause;
    }
    only_time = only_time && cause == OLAP_PRUNED_BY_TIME;
  }
  if (any_suffices) {
    return kKept;
  }
  return only_time ? OLAP_PRUNED_BY_TIME : OLAP_PRUNED_BY_MIN_MAX;
}

// For each partition of the table: whether a row of it can pass.
std::vector<bool> possible_partitions(const Predicate& predicate, const OlapTable& table) {
  const uint32_t count = table.partition_count;
  if (predicate.kind == Predicate::Kind::kColumn) {
    const OlapType type = table.columns[predicate.column].type;
    const auto members =
        predicate.column == table.partition_column ? predicate.values.members(type) : std::nullopt;
    std::vector<bool> possible(count, !members);
    for (const OlapValue& value : members.value_or(std::vector<OlapValue>())) {
      possible[partition_of(type, value, count)] = true;
    }
    return possible;
  }
  const bool needs_all = predicate.kind != Predicate::Kind::kOr;
  std::vector<bool> possible(count, needs_all);
  for (const Predicate& child : predicate.children) {
    const std::vector<bool> own = possible_partitions(child, table);
    for (uint32_t i = 0; i < count; ++i) {
      possible[i] = needs_all ? possible[i] && own[i] : possible[i] || own[i];
    }
  }
  return possible;
}

}  // namespace

SegmentChoice choose_segments(const OlapScan& scan, const Predicate& predicate,
                              ScanCounters& counters) {
  constexpr int kUsualSegments = 32;
  const OlapTable& table = *scan.table;
  SegmentChoice choice;
  choice.segments.reserve(std::min(scan.segment_count, kUsualSegments));
  choice.shapes.reserve(table.column_count);
  for (const OlapColumn& column : std::span(table.columns, table.column_count)) {
    choice.shapes.push_back(shape_of(column.type, OlapValue{}));
  }
  const std::vector<bool> partitions =
      table.partition_count > 0 ? possible_partitions(predicate, table) : std::vector<bool>();
  for (const OlapSegment& segment : std::span(scan.segments, scan.segment_count)) {
    checkpoint();
    const Summary summary(table, segment);
    if (const uint32_t partition = summary.header().partition; partition < partitions.size() &&
                                                               !partitions[partition] &&
                                                               summary.is_partitioned_as_table()) {
      ++counters.pruned[OLAP_PRUNED_BY_PARTITION];
      continue;
    }
    if (const OlapPruneCause cause = rule_out(predicate, summary); cause != kKept) {
      ++counters.pruned[cause];
      continue;
    }
    for (int column = 0; column < table.column_count; ++column) {
      const ColumnSummary own = summary.column(column);
      Shape& shape = choice.shapes[column];
      shape = choice.segments.empty() ? own.shape : unite(shape, own.shape);
    }
    choice.segments.push_back(&segment);
    choice.row_count += summary.row_count();
  }
  if (scan.numbers_rows) {
    choice.shapes.push_back({.type = OLAP_INT64, .nullable = false});
  }
  return choice;
}

}  // namespace olap
