// Runs of a segment's rows, and lists of them that ascend without overlapping.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace olap {

struct RowRange {
  uint32_t begin = 0;
  uint32_t end = 0;

  [[nodiscard]] bool empty() const { return begin >= end; }
  [[nodiscard]] uint32_t size() const { return end - begin; }
  // What the two share; it may be empty, and then has no size.
  [[nodiscard]] RowRange clip(RowRange other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool operator==(const RowRange&) const = default;
};

using RowRanges = std::vector<RowRange>;

uint32_t count_rows(std::span<const RowRange> ranges);
// Those of the ranges that have a row in `window`, uncut.
std::span<const RowRange> touching(std::span<const RowRange> ranges, RowRange window);
RowRanges intersect(std::span<const RowRange> left, std::span<const RowRange> right);
// Makes a list of ranges that are in any order, and may touch or overlap.
void coalesce(RowRanges& ranges);

}  // namespace olap
