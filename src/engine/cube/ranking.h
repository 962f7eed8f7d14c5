// Numbering keys densely and in order: the one operation from which a star-tree is built.
#pragma once

#include <cstdint>
#include <span>

#include "engine/runtime/memory.h"

namespace olap {

class Ranking {
 public:
  // No key is above `max_key`.
  Ranking(std::span<const uint64_t> keys, uint64_t max_key);

  // The distinct keys, ascending.
  [[nodiscard]] std::span<const uint64_t> keys() const { return {keys_.as<uint64_t>(), count_}; }
  // For each of the given keys, its position among those.
  [[nodiscard]] uint32_t* ranks() const { return ranks_.as<uint32_t>(); }
  void free_ranks() { ranks_ = {}; }

 private:
  void rank_by_table(std::span<const uint64_t> keys, uint64_t max_key);
  void rank_by_sorting(std::span<const uint64_t> keys);

  Buffer ranks_;
  Buffer keys_;
  size_t count_ = 0;
};

}  // namespace olap
