// Reading one column of one segment: pages of codes, and their code book.
#pragma once

#include <cstdint>
#include <span>

#include "engine/values/code_book.h"

namespace olap {

inline constexpr uint32_t kPageRows = 32768;
// Codes are packed in blocks of this many; decoding starts at a multiple of it.
inline constexpr uint32_t kBlockRows = 512;

struct PageStats {
  uint64_t min_code;  // of the rows that are not NULL; both 0 if all are
  uint64_t max_code;
  uint32_t null_count;
  uint32_t encoded_bytes;
};

// Immutable and thread-safe. Rows are numbered from the start of the segment. Whatever the stored
// bytes hold, no code that comes out is above the book's max_code.
class Column {
 public:
  [[nodiscard]] const CodeBook& book() const;
  [[nodiscard]] std::span<const PageStats> pages() const;
  // True if the codes never decrease from one row to the next.
  [[nodiscard]] bool sorted() const;

  // Decodes rows of one page, from a multiple of kBlockRows. `out` has room for `count` rounded up
  // to such a multiple. The 32-bit functions are for books whose codes fit.
  void decode(uint32_t first_row, uint32_t count, uint32_t* out) const;
  void decode(uint32_t first_row, uint32_t count, uint64_t* out) const;

  // Reads single rows, of any pages, without decoding the rest.
  void fetch(std::span<const uint32_t> rows, uint32_t* out) const;
  void fetch(std::span<const uint32_t> rows, uint64_t* out) const;
  [[nodiscard]] uint64_t code_at(uint32_t row) const;
};

}  // namespace olap
