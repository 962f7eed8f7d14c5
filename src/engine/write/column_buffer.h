// One column of the rows that wait to become a segment.
#pragma once

#include <cstdint>
#include <span>

#include "engine/abi/segment.h"
#include "engine/runtime/growing_array.h"
#include "engine/write/coding.h"
#include "engine/write/string_pool.h"

namespace olap {

// It does not count its rows, so an append that fails leaves no column longer than the others.
class ColumnBuffer {
 public:
  explicit ColumnBuffer(const OlapColumn& definition);

  // Sets `count` rows from `first_row` on to every `stride`th value.
  void append(size_t first_row, const OlapValue* values, size_t stride, size_t count);

  // Borrows its bytes until the buffer changes.
  [[nodiscard]] OlapValue value(size_t row) const {
    if (widest_.form != Form::kInteger || tags_[row] != 0) {
      return other_value(row);
    }
    OlapValue value{};
    value.integer = words_[row];
    value.kind = OLAP_VALUE_INTEGER;
    return value;
  }
  // Holds every row's word.
  [[nodiscard]] WordRange word_range() const { return seen_; }

  // `removed` has a byte for each row, which is not 0 for those that go.
  void remove_rows(std::span<const uint8_t> removed);

  [[nodiscard]] size_t memory(size_t rows) const;
  [[nodiscard]] size_t text_bytes() const { return strings_.text_bytes(); }
  // Rather too high than too low.
  [[nodiscard]] size_t estimate_stored_bytes(size_t rows) const;

  // Frees the buffer. `order` is as for code_strings.
  CodedColumn take_codes(uint32_t rows, std::span<const uint32_t> order, EncodingChoice choice);

 private:
  [[nodiscard]] OlapValue other_value(size_t row) const;
  void append_strings(size_t first_row, const OlapValue* values, size_t stride, size_t count);
  std::pair<int64_t, uint8_t> to_word(const OlapValue& value);  // and its tag
  void check_bytes(const OlapValue& value) const;
  [[noreturn]] void refuse(const OlapValue& value) const;
  Shape convert_numerics(uint32_t rows);
  void print_numerics(uint32_t rows);

  const OlapColumn* definition_;
  Shape widest_;
  bool holds_strings_;
  StringPool strings_;
  GrowingArray<uint32_t> ids_;   // if it holds strings: the pool's, or 0 for NULL
  GrowingArray<int64_t> words_;  // if not
  GrowingArray<uint8_t> tags_;   // what each word is; see column_buffer.cc
  WordRange seen_{WordRange{}.max, WordRange{}.min};
};

}  // namespace olap
