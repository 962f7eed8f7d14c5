#include "engine/index/row_range.h"

namespace olap {

uint32_t count_rows(std::span<const RowRange> ranges) {
  uint32_t count = 0;
  for (const RowRange& range : ranges) {
    count += range.size();
  }
  return count;
}

std::span<const RowRange> touching(std::span<const RowRange> ranges, RowRange window) {
  const auto first = std::ranges::upper_bound(ranges, window.begin, {}, &RowRange::end);
  return {first, std::ranges::lower_bound(first, ranges.end(), window.end, {}, &RowRange::begin)};
}

RowRanges intersect(std::span<const RowRange> left, std::span<const RowRange> right) {
  RowRanges shared;
  for (const RowRange& window : left) {
    for (const RowRange& range : touching(right, window)) {
      shared.push_back(range.clip(window));
    }
  }
  return shared;
}

void coalesce(RowRanges& ranges) {
  std::ranges::sort(ranges, {}, &RowRange::begin);
  size_t kept = 0;
  for (const RowRange& range : ranges) {
    if (kept > 0 && range.begin <= ranges[kept - 1].end) {
      ranges[kept - 1].end = std::max(ranges[kept - 1].end, range.end);
    } else {
      ranges[kept++] = range;
    }
  }
  ranges.resize(kept);
}

}  // namespace olap
