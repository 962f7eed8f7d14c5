// Growing a star-tree: its nodes, and the records that star nodes and totals add.
#pragma once

#include "engine/cube/measures.h"
#include "engine/runtime/growing_array.h"

namespace olap {

// Borrows its arguments, and does all its work when it is made. Throws TreeSkipped.
class Splitter {
 public:
  Splitter(const Combinations& combinations, const Measures& measures, uint32_t leaf_rows,
           uint32_t most_records);

  [[nodiscard]] std::span<const TreeNode> nodes() const { return {nodes_.data(), node_count_}; }
  [[nodiscard]] uint32_t record_count() const { return record_count_; }
  [[nodiscard]] const int64_t* states() const { return states_.data(); }
  [[nodiscard]] uint32_t code(uint32_t record, int level) const { return codes_of(record)[level]; }

 private:
  [[nodiscard]] uint32_t* codes_of(uint32_t record) const {
    return &codes_[size_t{record} * combinations_.level_count()];
  }

  // Returns the first of them. Their states are empty.
  uint32_t add_records(uint32_t count);
  void add_node(const TreeNode& node);
  // Merges the node's record i into record `first + offsets[i]`, or all into `first`.
  void merge_records(const TreeNode& node, uint32_t first, const uint32_t* offsets);
  uint32_t add_total(const TreeNode& node, int level);
  void add_star_child(const TreeNode& node, int level);
  void split(uint32_t index, int level);

  const Combinations& combinations_;
  const StateLayout& layout_;
  uint32_t leaf_rows_;
  uint32_t most_records_;
  GrowingArray<TreeNode> nodes_;
  uint32_t node_count_ = 0;
  uint32_t record_count_ = 0;
  GrowingArray<int64_t> states_;
  GrowingArray<uint32_t> codes_;
  GrowingArray<uint32_t> suffixes_;  // of the level down to which the record's node has been split
  Arena blobs_;
};

}  // namespace olap
