// What a top-N's threshold lets a scan skip, and the order of reading that tightens it soonest.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/scan/code_filter.h"
#include "engine/scan/value_set.h"
#include "engine/values/operator.h"

namespace olap {

class TopBound {
 public:
  // `shape` is the column's in the whole scan, and has words.
  TopBound(int column, const Shape& shape, std::shared_ptr<const Threshold> threshold)
      : column_(column), shape_(shape), threshold_(std::move(threshold)) {}

  // The threshold at one moment.
  struct Level {
    int64_t word;
    bool nulls_needed;
    bool operator==(const Level&) const = default;
  };
  [[nodiscard]] Level level() const;

  [[nodiscard]] bool excludes(const Summary& summary) const;
  // Passes the segment's rows that are needed at that level.
  [[nodiscard]] std::unique_ptr<CodeFilter> filter(const Segment& segment, Level level) const;

  // Puts the segments with the best bounds first.
  void order_segments(const OlapTable& table, std::vector<const OlapSegment*>& segments) const;
  // The pages that have a row in `ranges`, those with the best bounds first. The very first comes
  // in pieces, so that the threshold rises before most of it is read.
  [[nodiscard]] RowRanges order_pages(const Segment& segment,
                                      std::span<const RowRange> ranges) const;

  // True if every value of the one segment is better than all of the other's.
  [[nodiscard]] bool beats(const Summary& one, const Summary& other) const;

 private:
  [[nodiscard]] ValueSet needed(Level level) const;
  [[nodiscard]] Int128 promise(Int128 min, Int128 max, bool has_nulls, bool has_values) const;

  int column_;
  Shape shape_;
  std::shared_ptr<const Threshold> threshold_;
};

}  // namespace olap
