// An array of plain items that doubles as it fills, in memory that is charged to the budget.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include "engine/runtime/memory.h"

namespace olap {

template <typename T>
class GrowingArray {
 public:
  // Keeps the first `kept` items, and has room for at least `size`.
  void reserve(size_t kept, size_t size) {
    if (size * sizeof(T) > buffer_.size()) {
      Buffer larger(std::bit_ceil(std::max(size * sizeof(T), kLeastBytes)));
      std::copy_n(data(), kept, larger.as<T>());
      buffer_ = std::move(larger);
    }
  }

  [[nodiscard]] T* data() const { return buffer_.as<T>(); }
  T& operator[](size_t index) const { return data()[index]; }

  Buffer release() { return std::move(buffer_); }

 private:
  static constexpr size_t kLeastBytes = 64;

  Buffer buffer_;
};

}  // namespace olap
