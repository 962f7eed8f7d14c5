// Choosing a column's code book, and turning its values into codes.
#pragma once

#include <cstdint>
#include <span>

#include "engine/abi/segment.h"
#include "engine/runtime/growing_array.h"
#include "engine/values/code_book.h"
#include "engine/write/string_pool.h"

namespace olap {

struct EncodingChoice {
  OlapEncoding encoding;
  bool needs_order;  // for sorting, or an index: it rules out raw bytes
};

// A column's codes in order of arrival, in the memory that its values had.
struct CodedColumn {
  CodeBook book;  // borrows the buffers; its shape has only the type, form and scale
  GrowingMemory codes;
  Buffer dictionary;
  Buffer text;

  [[nodiscard]] bool is_wide() const { return book.max_code > UINT32_MAX; }
  [[nodiscard]] uint64_t code(size_t row) const {
    return is_wide() ? codes.as<uint64_t>()[row] : codes.as<uint32_t>()[row];
  }
};

// `nulls` has a byte for each row, which is not 0 for NULL.
CodedColumn code_words(const Shape& shape, GrowingArray<int64_t> words,
                       std::span<const uint8_t> nulls, OlapEncoding encoding);

// `ids` are the pool's, or 0 for NULL. Strings that no row has are left out. Raw bytes are laid out
// in `order`, which has every row, or is empty for the order of arrival.
CodedColumn code_strings(OlapType type, const StringPool& pool, GrowingArray<uint32_t> ids,
                         size_t row_count, std::span<const uint32_t> order, EncodingChoice choice);

}  // namespace olap
