// Rows as the sort holds them, in memory and in its files alike, and their order.
//
// A row lies at any alignment, holds no pointer, and may be read kSimdPadding bytes past its end:
//   uint32 size of the row
//   for each column, a byte that is 1 for NULL, and its word, or uint32 offset and uint32 size
//   the bytes that those offsets point to, counted from the start of the row
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "engine/sort/sort_key.h"
#include "engine/values/batch.h"

namespace olap {

class RowFormat {
 public:
  static constexpr size_t kHeaderSize = sizeof(uint32_t);

  // Borrows the shapes.
  RowFormat(std::span<const Shape> shapes, std::span<const OlapSortKey> keys);

  [[nodiscard]] std::span<const SortKey> keys() const { return keys_; }

  static uint32_t size_of(const char* row) { return load<uint32_t>(row); }
  static std::string_view bytes_of(const char* row) { return {row, size_of(row)}; }

  static KeyValue value_of(const char* row, const SortKey& key) {
    const char* cell = row + cell_offset(key.column());
    if (key.has_words()) {
      return {*cell != 0, load<int64_t>(cell + 1), {}};
    }
    return {*cell != 0, 0, text_of(row, cell)};
  }

  // Negative if `left` comes first. The keys before `first_key` are known to be equal.
  [[nodiscard]] int compare(const char* left, const char* right, size_t first_key = 0) const {
    for (const SortKey& key : keys().subspan(first_key)) {
      if (const int order = key.compare(value_of(left, key), value_of(right, key)); order != 0) {
        return order;
      }
    }
    return 0;
  }

  // All of the batch's columns, with floats as words, for write().
  [[nodiscard]] const Vector* columns_to_write(Batch& batch) const;
  std::string_view write(const Vector* columns, uint32_t position, Arena& arena) const;
  // A vector for each column. They borrow the rows' bytes.
  const Vector* read(std::span<const char* const> rows, Arena& arena) const;

 private:
  struct Extent {
    uint32_t offset;
    uint32_t size;
  };

  template <typename T>
  static T load(const char* at) {
    T value;
    std::memcpy(&value, at, sizeof value);
    return value;
  }
  static size_t cell_offset(size_t column) { return kHeaderSize + column * (1 + sizeof(int64_t)); }
  static std::string_view text_of(const char* row, const char* cell) {
    const auto extent = load<Extent>(cell + 1);
    return {row + extent.offset, extent.size};
  }
  Vector read_column(std::span<const char* const> rows, size_t column, Arena& arena) const;

  std::span<const Shape> shapes_;
  std::vector<SortKey> keys_;
};

}  // namespace olap
