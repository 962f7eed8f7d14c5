// Matching batches of a join's input with a table of its side.
#pragma once

#include <atomic>
#include <vector>

#include "engine/join/joined_batch.h"
#include "engine/join/side.h"

namespace olap {

// What all the workers and tables of one join share.
struct JoinSetup {
  JoinSetup(const OlapJoin& plan, std::span<const Shape> input_shapes, const Side& side);

  OlapJoinKind kind;
  JoinYield yields;
  const Side& side;
  std::vector<Shape> input_shapes;
  std::vector<Shape> shapes;
  std::vector<ExpressionPtr> keys;
  std::vector<ExpressionPtr> conditions;
  uint32_t batch_rows;  // fewer than kBatchRows if the join may repeat long values
  SideColumns truths;   // a mark join's column: false in row 1, and true in row 2
};

// Which of a table's rows have found a match, if the join tracks that.
class SideMatches {
 public:
  SideMatches(const JoinSetup& setup, const SideTable& table);

  [[nodiscard]] bool has(uint32_t row) const {
    return flag(row).load(std::memory_order_relaxed) != 0;
  }
  // True for only the first call. Writing only once keeps the line in other threads' caches.
  bool add(uint32_t row) {
    return !has(row) && flag(row).exchange(1, std::memory_order_relaxed) == 0;
  }

  // After the whole input, on one thread: more of the join's unmatched side rows, or nullptr.
  Batch* next();

 private:
  [[nodiscard]] std::atomic<uint8_t>& flag(uint32_t row) const {
    return flags_.as<std::atomic<uint8_t>>()[row];
  }

  const JoinSetup& setup_;
  const SideTable& table_;
  Buffer flags_;
  uint32_t next_row_ = 1;
  Origin origin_;
  Arena arena_;
};

// One for each worker. It borrows its arguments.
class Probe {
 public:
  Probe(const JoinSetup& setup, const SideTable& table, SideMatches& matches);

  // True if each batch's base() is a subset of the input's.
  static bool keeps_base(const JoinSetup& setup, const SideTable& table);

  // If the side's rows for this input are in several tables, `matched` has a flag for each input
  // row that lasts through them all, and `is_last` says whether this table ends them.
  void start(Batch& input, uint8_t* matched = nullptr, bool is_last = true);
  // The join's next rows from that input, or nullptr at their end.
  Batch* next();

 private:
  // Rows that have equal keys, and their positions in the input.
  struct Pairs {
    JoinedBatch* batch = nullptr;
    Positions positions;

    void keep(const uint8_t* flags);
  };

  JoinedBatch& join(Batch& input, const uint32_t* side_rows) const;
  void find_candidates(const uint32_t* keys);
  Pairs pair_once();
  Pairs pair_some();
  [[nodiscard]] bool is_settled(std::span<const uint32_t> side_rows) const;
  void note_matches(Pairs& pairs);
  Batch* next_pairs();
  Batch* unmatched_input();
  const uint32_t* truth_rows();

  const JoinSetup& setup_;
  const SideTable& table_;
  SideMatches& matches_;
  KeyFinder finder_;
  bool pairs_once_;  // one pair for each candidate settles all

  Batch* input_ = nullptr;
  Batch* ready_ = nullptr;
  uint8_t* matched_ = nullptr;
  bool owes_input_ = false;

  // The input's rows whose keys the table has.
  Batch* candidates_ = nullptr;
  Positions positions_;
  std::span<const uint32_t> keys_;
  size_t next_candidate_ = 0;
  size_t next_repeat_ = 0;
  Arena arena_;
};

}  // namespace olap
