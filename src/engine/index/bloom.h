// The bloom index: a segment cut into up to 64 zones, each with a Bloom filter of its values.
//
// The filters have one size and lie bit by bit beside each other: bit z of every 64-bit slot
// belongs to zone z. So one probe answers for all zones, and a hit costs the scan of one zone.
//
//   uint32  rows in a zone, and the number of slots
//   uint64  the slots
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "engine/index/row_range.h"
#include "engine/values/code_book.h"

namespace olap {

// Filters hold values, so that they can be probed without reading the column. A word is in the
// shape that the column has in that segment. Stored filters depend on these: never change them.
uint64_t bloom_hash(int64_t word);
uint64_t bloom_hash(std::string_view bytes);
inline uint64_t bloom_hash(const CodeBook& book, uint64_t code) {
  return book.kind == CodeBook::Kind::kBytes ? bloom_hash(book.bytes(code))
                                             : bloom_hash(book.word(code));
}

std::string write_bloom(std::span<const uint64_t> codes, const CodeBook& book);

// Borrows its bytes, which are aligned to 8. Throws Damage if they are malformed.
class Bloom {
 public:
  Bloom(std::string_view bytes, uint32_t row_count);

  // A bit for each zone that may hold the value.
  [[nodiscard]] uint64_t probe(uint64_t hash) const;
  [[nodiscard]] uint32_t zone_of(uint32_t row) const { return row / zone_rows_; }
  [[nodiscard]] RowRanges rows_of(uint64_t zones) const;

 private:
  std::span<const uint64_t> slots_;
  uint32_t zone_rows_;
  uint32_t row_count_;
};

}  // namespace olap
