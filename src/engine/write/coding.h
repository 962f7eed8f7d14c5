// Choosing a column's code book, and turning its values into codes.
#pragma once

#include <cstdint>
#include <span>

#include "engine/abi/segment.h"
#include "engine/values/code_book.h"
#include "engine/write/string_pool.h"

namespace olap {

struct Coding {
  OlapEncoding encoding;
  bool needs_order;  // for sorting, or an index: it rules out raw bytes
};

// The book borrows the buffers. Its shape has only the type, form and scale.
struct CodedColumn {
  CodeBook book;
  Buffer codes;
  Buffer dictionary;
  Buffer text;
  uint32_t row_count = 0;

  [[nodiscard]] std::span<uint64_t> code_span() const { return {codes.as<uint64_t>(), row_count}; }
};

// Reuses `words`, which has an int64 for each row, for the codes. `nulls` is not 0 for a NULL row.
CodedColumn code_words(const Shape& shape, Buffer words, std::span<const uint8_t> nulls,
                       OlapEncoding encoding);

// `ids` are the pool's, or 0 for NULL. Strings that no row has are left out.
CodedColumn code_strings(OlapType type, const StringPool& pool, std::span<const uint32_t> ids,
                         Coding coding);

}  // namespace olap
