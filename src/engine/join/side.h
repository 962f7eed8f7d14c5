// All of a join's side, read from the shim: in a table if it fits the memory, and else spilled.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/abi/join.h"
#include "engine/join/side_table.h"
#include "engine/join/spilled_rows.h"

namespace olap {

// What a kind of join yields.
struct JoinYield {
  explicit JoinYield(OlapJoinKind kind);

  bool pairs;
  bool input_once;  // of the pairs of an input row, only one
  bool side_once;
  bool unmatched_input;
  bool unmatched_side;

  // Whether it must know which rows have had a match.
  [[nodiscard]] bool tracks_input() const { return input_once || unmatched_input; }
  [[nodiscard]] bool tracks_side() const { return side_once || unmatched_side; }
};

class Side {
 public:
  // Called inside a job, outside run_parallel.
  explicit Side(const OlapJoin& plan);

  // Of the keys, and then of the columns as the join yields them.
  [[nodiscard]] std::span<const Shape> shapes() const { return shapes_; }
  [[nodiscard]] uint64_t row_count() const { return row_count_; }
  // One of these two is nullptr.
  [[nodiscard]] const SideTable* table() const { return table_.get(); }
  [[nodiscard]] const SpilledRows* spilled() const { return spilled_.get(); }

 private:
  void widen_shapes(const SideRows& rows, uint32_t first);

  std::vector<Shape> shapes_;
  uint64_t row_count_ = 0;
  std::unique_ptr<SideTable> table_;
  std::unique_ptr<SpilledRows> spilled_;
};

// What a table that is built now may take: half of what is left, for the operators after it.
size_t side_table_allowance();

}  // namespace olap
