// Reading one column of one segment: pages of codes, and their code book.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "engine/segment/page.h"
#include "engine/segment/part.h"
#include "engine/values/code_book.h"

namespace olap {

inline constexpr size_t kUuidBytes = 16;

// Immutable and thread-safe. Rows are numbered from the start of the segment. Whatever the stored
// bytes hold, no code that comes out is above the book's max_code.
class Column {
 public:
  // Throws Damage unless the part holds a column.
  explicit Column(Part part);

  [[nodiscard]] const CodeBook& book() const { return book_; }
  [[nodiscard]] std::span<const PageStats> pages() const { return stats_; }
  [[nodiscard]] uint32_t row_count() const { return row_count_; }
  [[nodiscard]] uint32_t null_count() const { return null_count_; }
  // OlapEncodingUsed bits.
  [[nodiscard]] uint32_t encodings() const;
  // True if the codes never decrease from one row to the next.
  [[nodiscard]] bool sorted() const { return sorted_; }

  // Decodes rows of one page, from a multiple of kBlockRows. `out` has room for `count` rounded up
  // to such a multiple. The 32-bit functions are for books whose codes fit.
  void decode(uint32_t first_row, uint32_t count, uint32_t* out) const;
  void decode(uint32_t first_row, uint32_t count, uint64_t* out) const;

  [[nodiscard]] const Page& page_of(uint32_t row) const { return pages_[row / kPageRows]; }

  // Reads single rows, of any pages, without decoding the rest.
  void fetch(std::span<const uint32_t> rows, uint32_t* out) const;
  void fetch(std::span<const uint32_t> rows, uint64_t* out) const;
  [[nodiscard]] uint64_t code_at(uint32_t row) const;

 private:
  template <typename Code>
  void fetch_codes(std::span<const uint32_t> rows, Code* out) const;

  Part part_;
  CodeBook book_;
  std::span<const PageStats> stats_;
  std::vector<Page> pages_;
  uint32_t row_count_ = 0;
  uint32_t null_count_ = 0;
  bool sorted_ = false;
};

// Fills `out` with the codes of the rows from `first_row` on.
using CodeSource = std::function<void(uint32_t first_row, std::span<uint64_t> out)>;

// The part that holds a column. Of the book's shape, only the type, form and scale are read.
Part encode_column(const CodeBook& book, uint32_t row_count, const CodeSource& source);
Part encode_column(const CodeBook& book, std::span<const uint64_t> codes);
Part encode_constant_column(OlapType type, const OlapValue& value, uint32_t row_count);

}  // namespace olap
