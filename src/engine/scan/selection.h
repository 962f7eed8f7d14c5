// Binding a predicate to one segment: which indexes and filters select its rows.
#pragma once

#include <optional>
#include <vector>

#include "engine/scan/predicate.h"
#include "engine/scan/row_filter.h"
#include "engine/segment/segment.h"

namespace olap {

// The rows that are in `ranges` and pass `filter`. It borrows the segment.
struct RowSelection {
  std::optional<OlapPruneCause> pruned;  // if so, there are none
  RowRanges ranges;
  RowFilterPtr filter;  // or nullptr
  // The columns whose sets have no codes here, or whose searches no index decides: rows that
  // pass may fail those.
  std::vector<int> unchecked_columns;
};

RowSelection select_rows(const Segment& segment, const Predicate& predicate, bool use_indexes,
                         ScanCounters& counters);

}  // namespace olap
