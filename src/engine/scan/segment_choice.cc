#include "engine/scan/segment_choice.h"

#include <algorithm>

#include "engine/runtime/job.h"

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
  for (const OlapSegment& segment : std::span(scan.segments, scan.segment_count)) {
    checkpoint();
    const Summary summary(table, segment);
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
  return choice;
}

}  // namespace olap
