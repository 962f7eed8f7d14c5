// Grouping without hashing: the keys' numbers together index an array of states.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/group/state_layout.h"

namespace olap {

using Codings = std::vector<std::shared_ptr<const Coding>>;

// For one thread, and for as long as the codings hold.
class ArrayTable {
 public:
  using Visit = std::function<void(std::span<const Vector> keys, const States&, Arena& scratch)>;

  // The number of states that the codings need, or kUnknownCount if one is missing or they are
  // far too many.
  static uint64_t size_for(const Codings& codings);

  // `row_count_word` is a word of the state that is not 0 once a row has been added, or -1.
  ArrayTable(Codings codings, const StateLayout& layout, int row_count_word);

  [[nodiscard]] const Codings& codings() const { return codings_; }
  [[nodiscard]] size_t blob_bytes() const { return blobs_.used(); }

  States find(Batch& batch);

  // Calls `visit` for the groups that have rows, with at most `at_once` of them, which is no more
  // than kBatchRows. Several of them may have the same key.
  void read(uint32_t at_once, const Visit& visit);

 private:
  void visit_groups(const States& groups, const Visit& visit, Arena& scratch) const;

  Codings codings_;
  uint32_t size_;
  bool marks_rows_;  // in a word of its own after the state
  uint32_t stride_;
  uint32_t used_word_;
  Buffer states_;
  Arena blobs_;
};

}  // namespace olap
