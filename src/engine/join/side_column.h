// A column of a join's side, by row number. Row 0 stands for a missing row, and is NULL.
#pragma once

#include <optional>

#include "engine/join/side_rows.h"
#include "engine/join/word_index.h"
#include "engine/runtime/job.h"
#include "engine/values/code_book.h"

namespace olap {

// It has a dictionary like a stored column, so that the operators above a join group in arrays and
// compute functions once for each value. Thread-safe.
class SideColumn {
 public:
  // `shape` holds the column's values, and NULL if row 0 will be asked for.
  SideColumn(const Shape& shape, const SideRows& rows, size_t column);

  [[nodiscard]] Vector values(std::span<const uint32_t> rows, Arena& arena) const;
  // nullptr for words that their range numbers as well.
  const CodeBook* book();
  // After book().
  [[nodiscard]] const uint32_t* codes(std::span<const uint32_t> rows, Arena& arena) const;

 private:
  void store_words(const SideRows& rows, size_t column);
  uint32_t add_entry(std::string_view text);
  void code_bytes(const SideRows& rows, size_t column);
  void code_words();

  uint32_t size_;  // with row 0
  Buffer words_;   // as a Vector holds them; empty for bytes
  Buffer nulls_;

  bool has_book_ = true;
  Once words_coded_;
  CodeBook book_;
  Buffer codes_;
  GrowingArray<uint32_t> offsets_;
  GrowingArray<char> text_;
  std::optional<WordIndex> distinct_words_;
};

}  // namespace olap
