// The key index: a segment's rows, in buckets by the 32-bit hashes of their keys.
//
// The leading bits of a hash choose its bucket, and its last 16 are its tag. In a segment too small
// for 2^16 buckets, the bits between those lie below the row's number. So a merge gets every hash
// back, and needs to know nothing about keys.
//
//   uint32  for each bucket and one more: its first entry
//   uint16  each entry's tag
//   uint24  each entry's row and middle bits; uint32 for more than 2^24 rows
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/segment/part.h"

namespace olap {

// `hashes` has each row's.
Part write_key_index(std::span<const uint32_t> hashes);

// The sizes of an index, which all follow from its count of rows.
struct KeyIndexLayout {
  explicit KeyIndexLayout(uint32_t rows);

  [[nodiscard]] size_t bucket_count() const { return size_t{1} << bucket_bits; }
  [[nodiscard]] uint32_t bucket_of(uint32_t hash) const {
    return (uint64_t{hash} << bucket_bits) >> 32;
  }
  [[nodiscard]] uint32_t middle_of(uint32_t hash) const {
    return (hash >> 16) & ((uint32_t{1} << middle_bits) - 1);
  }

  int bucket_bits;
  int middle_bits;
  size_t row_bytes;
};

// Whatever the bytes hold, it gives no row beyond the segment. Throws Damage.
class KeyIndex {
 public:
  struct Match {
    uint32_t row;
    uint32_t probe;  // a position among the hashes
  };

  KeyIndex(Part part, uint32_t row_count);

  // Appends each row that has one of the hashes. Fastest if they ascend.
  void find(std::span<const uint32_t> hashes, std::vector<Match>& matches) const;

  // Each row's hash.
  [[nodiscard]] std::vector<uint32_t> hashes() const;

 private:
  [[nodiscard]] uint32_t word_at(size_t entry) const;
  [[nodiscard]] uint32_t row_in(uint32_t word) const;

  Part part_;
  uint32_t row_count_;
  KeyIndexLayout layout_;
  const uint32_t* starts_;
  const uint16_t* tags_;
  const char* words_;
};

}  // namespace olap
