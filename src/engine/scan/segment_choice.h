// Choosing the segments that a scan reads, from their summaries alone.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/scan/counters.h"
#include "engine/scan/predicate.h"

namespace olap {

struct SegmentChoice {
  std::vector<const OlapSegment*> segments;  // in stored order
  std::vector<Shape> shapes;                 // of the table's columns in those segments
  uint64_t row_count = 0;
};

SegmentChoice choose_segments(const OlapScan& scan, const Predicate& predicate,
                              ScanCounters& counters);

}  // namespace olap
