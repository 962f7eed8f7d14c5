// A join's side in memory, or as much of it as fits: its keys' index and its columns.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/join/side_column.h"
#include "engine/join/side_index.h"
#include "engine/values/batch.h"

namespace olap {

using SideColumns = std::vector<std::shared_ptr<SideColumn>>;

// Rows count from 1. If no key repeats, a key's number is also that of its row.
class SideTable {
 public:
  // `shapes` are those of the keys and then the columns. Reorders the rows, and borrows nothing.
  SideTable(std::span<const Shape> shapes, SideRows& rows);

  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] const SideIndex& index() const { return index_; }
  [[nodiscard]] const SideColumns& columns() const { return columns_; }
  // For rows that bring no codes but these columns'.
  [[nodiscard]] Origin origin() const { return origin_; }

  // The most rows that have one key; at least 1.
  [[nodiscard]] uint32_t most_repeats() const { return most_repeats_; }
  // 0 for a NULL key.
  [[nodiscard]] uint32_t key_of(uint32_t row) const { return keys_.as<uint32_t>()[row]; }
  [[nodiscard]] std::span<const uint32_t> rows_of(uint32_t key) const {
    if (most_repeats_ == 1) {
      return {keys_.as<uint32_t>() + key, 1};
    }
    const auto* starts = starts_.as<uint32_t>();
    return {rows_.as<uint32_t>() + starts[key], starts[key + 1] - starts[key]};
  }

 private:
  void list_rows_by_key();

  uint32_t size_;
  uint32_t keyed_;  // the first rows, which have no NULL key
  Buffer keys_;
  SideIndex index_;
  uint32_t most_repeats_ = 1;
  Buffer starts_;
  Buffer rows_;
  SideColumns columns_;
  Origin origin_;
};

}  // namespace olap
