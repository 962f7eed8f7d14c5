// Numbers distinct words from 1, in the order of their arrival, and finds them a batch at a time.
#pragma once

#include <cstdint>
#include <span>

#include "engine/values/vector.h"

namespace olap {

// An array over the words' range if they are dense in it. Otherwise a hash table, behind a bitmap
// that stops most absent words while it stays in the processor's caches.
class WordIndex {
 public:
  // For up to `most` words, all within `range`.
  WordIndex(WordRange range, uint32_t most);

  uint32_t add(int64_t word);
  // The words' numbers; 0 for one that is absent or NULL. Thread-safe.
  uint32_t* find(const int64_t* words, const uint8_t* nulls, uint32_t size, Arena& arena) const;

  [[nodiscard]] uint32_t size() const { return size_; }
  // By number.
  [[nodiscard]] const int64_t* words() const { return words_.as<int64_t>(); }
  // True if an absent word costs no hashing.
  [[nodiscard]] bool covers_range() const { return covers_range_; }

 private:
  struct Slot {
    int64_t word;
    uint32_t number;  // 0 in an empty slot
  };

  [[nodiscard]] Slot& slot_of(int64_t word) const;
  [[nodiscard]] uint64_t hashed_bit(int64_t word) const;
  Positions find_candidates(const int64_t* words, uint32_t size, Arena& arena) const;

  int64_t min_;
  uint64_t span_ = 0;  // the range's size, if it is covered
  bool covers_range_;
  uint32_t size_ = 0;
  int slot_shift_ = 0;
  Buffer words_;
  Buffer numbers_;  // the array, with a 0 after it; empty beside a hash table
  Buffer slots_;
  Buffer bits_;
};

}  // namespace olap
