// The term index: a posting for each term. The text, trigram, json and geo indexes are such, and
// the inverted index of an array.
//
//   uint32  terms
//   uint32  text_offset[terms + 1], rows_before[terms + 1], posting_offset[terms + 1]
//   the terms' text in byte order, then the postings; the offsets count from each
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/index/posting.h"

namespace olap {

// Takes the terms in byte order. Neither their text, nor their rows, nor their postings' bytes may
// add up to 2^32.
class TermIndexWriter {
 public:
  // `rows` ascend, and there is at least one.
  void add(std::string_view term, std::span<const uint32_t> rows);
  [[nodiscard]] std::string finish() &&;

 private:
  std::vector<uint32_t> text_offsets_{0};
  std::vector<uint32_t> rows_before_{0};
  std::vector<uint32_t> posting_offsets_{0};
  std::string text_;
  std::string postings_;
};

// Borrows its bytes, which are aligned to 8. It checks what it reads, and throws Damage.
class TermIndex {
 public:
  TermIndex(std::string_view bytes, uint32_t row_count);

  [[nodiscard]] uint32_t size() const { return size_; }
  // The number of the first term that is not less, or size().
  [[nodiscard]] uint32_t lower_bound(std::string_view sought) const;

  [[nodiscard]] std::string_view term(uint32_t number) const;
  [[nodiscard]] uint32_t rows_of(uint32_t number) const;
  [[nodiscard]] Posting posting(uint32_t number) const;

 private:
  uint32_t size_ = 0;
  uint32_t row_count_;
  const uint32_t* text_offsets_ = nullptr;
  const uint32_t* rows_before_ = nullptr;
  const uint32_t* posting_offsets_ = nullptr;
  std::string_view text_;
  std::string_view postings_;
};

}  // namespace olap
