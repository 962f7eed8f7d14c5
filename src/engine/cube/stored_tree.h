// Reading one star-tree of one segment. Everything here throws Damage.
#pragma once

#include <memory>
#include <span>

#include "engine/cube/format.h"
#include "engine/segment/segment.h"

namespace olap {

using ColumnPtr = std::shared_ptr<const Column>;

// Borrows the segment. `column` is always a position in its table.
class StoredTree {
 public:
  StoredTree(const Segment& segment, int number);

  [[nodiscard]] const Summary& summary() const { return segment_->summary(); }
  [[nodiscard]] uint32_t record_count() const { return record_count_; }
  [[nodiscard]] size_t node_count() const { return nodes_.size(); }
  // `count` nodes from `first` on.
  [[nodiscard]] std::span<const TreeNode> nodes(uint32_t first, uint64_t count) const;

  // The level at which the tree splits on the column, or -1.
  [[nodiscard]] int level_of(int column) const;
  [[nodiscard]] uint64_t fingerprint(int level) const { return dimensions_[level].fingerprint; }
  // Its values fit the shape of the segment's column, and its codes 32 bits.
  [[nodiscard]] ColumnPtr dimension(int level, int column) const;
  // Beside the codes from 1 of a dimension that is an expression of words.
  [[nodiscard]] std::span<const int64_t> bucket_bounds(int level) const;

  // nullptr if the tree lacks it; else it has the form that format.h gives. kRows has column -1.
  [[nodiscard]] ColumnPtr measure(StoredKind kind, int column) const;

 private:
  [[nodiscard]] ColumnPtr records(size_t index) const;

  const Segment* segment_;
  int number_;
  Part part_;
  uint32_t record_count_;
  std::span<const StoredDimension> dimensions_;
  std::span<const StoredMeasure> measures_;
  std::span<const TreeNode> nodes_;
  Sections bounds_;
};

}  // namespace olap
