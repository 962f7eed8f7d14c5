// Reading back what a MemoryStore holds, as text that tests can compare.
#pragma once

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "engine/numeric/numeric_text.h"
#include "engine/segment/segment.h"
#include "unit/support/memory_store.h"

namespace olap::test {

// Equal only for identical values: floats by their bits, and numerics as PostgreSQL prints them.
inline std::string identify(const OlapValue& value) {
  switch (value.kind) {
    case OLAP_VALUE_NULL:
      return "NULL";
    case OLAP_VALUE_INTEGER:
      return std::to_string(value.integer);
    case OLAP_VALUE_FLOAT:
      return "float " + std::to_string(float_to_word(value.real));
    case OLAP_VALUE_DECIMAL: {
      std::string text(kMaxScaledText, '\0');
      text.resize(write_numeric_text(value.integer, value.scale, text.data()));
      return "'" + text;
    }
    default:
      return "'" + std::string(bytes_of(value));
  }
}

inline std::vector<std::string> identify(const std::vector<OlapValue>& values, size_t first = 0,
                                         size_t stride = 1) {
  std::vector<std::string> texts;
  for (size_t i = first; i < values.size(); i += stride) {
    texts.push_back(identify(values[i]));
  }
  return texts;
}

inline void append_values(const Column& column, std::vector<std::string>& texts) {
  std::vector<uint64_t> codes(kBatchRows + kSimdPadding);
  std::vector<OlapValue> values(kBatchRows);
  Arena arena;
  for (uint32_t row = 0; row < column.row_count(); row += kBatchRows) {
    const uint32_t size = std::min(kBatchRows, column.row_count() - row);
    const Shape& shape = column.book().shape;
    column.decode(row, size, codes.data());
    const Vector vector =
        column.book().decode(std::span<const uint64_t>(codes.data(), size), shape, arena);
    to_values(vector, shape, size, values.data(), 1);
    for (uint32_t i = 0; i < size; ++i) {
      texts.push_back(identify(values[i]));
    }
    arena.reset();
  }
}

// The column's values in all live segments, in stored order.
inline std::vector<std::string> read_column(MemoryStore& store, const OlapTable& table, int column,
                                            CacheUse cache_use = CacheUse::kFill) {
  std::vector<std::string> texts;
  store.in_job([&] {
    for (const OlapSegment& segment : store.segments()) {
      append_values(*Segment(table, segment, cache_use).column(column), texts);
    }
  });
  return texts;
}

}  // namespace olap::test
