// The inverted and the range index: a column's codes cut into bins, and a posting for each bin.
//
// An inverted index has a bin for each code that occurs, NULL included. A range index has wider
// bins, so a filter takes most of them whole and must check the rows of those at its bounds.
//
//   uint32  bins, and 1 if they are wide
//   uint64  first_code[bins], then last_code[bins] if they are wide
//   uint32  rows_before[bins + 1], offset[bins + 1]
//   the postings, from which the offsets count
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/index/code_set.h"
#include "engine/index/posting.h"

namespace olap {

// The bins from `begin` up to `end`.
struct BinRun {
  uint32_t begin;
  uint32_t end;
  bool boundary;  // one bin, of which only some codes are wanted
};

// The bins that hold a set's rows.
struct BinChoice {
  std::vector<BinRun> runs;
  uint32_t bins = 0;
  uint32_t rows = 0;  // those of the boundary included
  uint32_t boundary_rows = 0;
};

// `rows` has each bin's rows in ascending order, from rows_before[bin] on.
std::string write_posting_index(std::span<const CodeRange> bins,
                                std::span<const uint32_t> rows_before, const uint32_t* rows);

// Borrows its bytes, which are aligned to 8. It checks what it reads, and throws Damage.
class PostingIndex {
 public:
  PostingIndex() = default;
  PostingIndex(std::string_view bytes, uint32_t row_count);

  [[nodiscard]] BinChoice choose(const CodeSet& codes) const;
  [[nodiscard]] uint32_t bin_count() const { return first_codes_.size(); }
  [[nodiscard]] CodeRange codes_of(uint32_t bin) const {
    return {first_codes_[bin], last_codes_[bin]};
  }
  [[nodiscard]] Posting posting(uint32_t bin) const;

 private:
  [[nodiscard]] uint32_t rows_of(uint32_t begin, uint32_t end) const;
  void add(BinRun run, BinChoice& choice) const;

  std::span<const uint64_t> first_codes_;
  std::span<const uint64_t> last_codes_;
  const uint32_t* rows_before_ = nullptr;
  const uint32_t* offsets_ = nullptr;
  std::string_view postings_;
  uint32_t row_count_ = 0;
};

}  // namespace olap
