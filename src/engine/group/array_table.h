// Grouping without hashing: the keys' numbers together index an array of states.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/group/state_layout.h"

namespace olap {

using Codings = std::vector<std::shared_ptr<const Coding>>;

// For one thread, and for as long as the codings hold.
class ArrayTable {
 public:
  // The number of states that the codings need, or kUnknownCount if one is missing or they are
  // far too many.
  static uint64_t size_for(const Codings& codings);

  // `row_count_word` is a word of the state that is not 0 once a row has been added, or -1.
  ArrayTable(Codings codings, const StateLayout& layout, int row_count_word);

  [[nodiscard]] const Codings& codings() const { return codings_; }
  [[nodiscard]] size_t blob_bytes() const { return blobs_.used(); }

  States find(Batch& batch);

  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] uint32_t number_at(uint32_t offset) const { return offset / stride_; }

  // Of the states from `next` up to `end`, the first `most` that have rows here or in one of the
  // `twins`, which have the same codings. Moves `next` past them. Several may have the same key.
  States used_states(uint32_t& next, uint32_t end, uint32_t most,
                     std::span<ArrayTable* const> twins, Arena& scratch);
  [[nodiscard]] const Vector* keys_of(const States& groups, Arena& scratch) const;
  // This table's states of a twin's groups.
  States same_groups(const States& groups) {
    return {states_.as<int64_t>(), groups.offsets, groups.size, &blobs_};
  }

 private:
  Codings codings_;
  uint32_t size_;
  bool marks_rows_;  // in a word of its own after the state
  uint32_t stride_;
  uint32_t used_word_;
  Buffer states_;
  Arena blobs_;
};

}  // namespace olap
