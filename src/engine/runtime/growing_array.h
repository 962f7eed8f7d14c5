// An array of plain items that doubles as it fills, in memory that is charged to the budget.
#pragma once

#include <cstddef>
#include <memory>

#include "engine/runtime/memory.h"

namespace olap {

// Grows by moving its pages, since fresh pages to copy into were a third of the cost of a load.
// May be read kSimdPadding bytes past its end.
class GrowingMemory {
 public:
  GrowingMemory() = default;
  GrowingMemory(GrowingMemory&& other) noexcept { swap(other); }
  GrowingMemory& operator=(GrowingMemory&& other) noexcept {
    GrowingMemory(std::move(other)).swap(*this);
    return *this;
  }
  ~GrowingMemory();

  // Keeps the contents.
  void reserve_bytes(size_t size) {
    if (size > capacity_) {
      grow(size);
    }
  }

  template <typename T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data_);
  }

 private:
  void grow(size_t size);
  void swap(GrowingMemory& other) noexcept;

  void* data_ = nullptr;
  size_t capacity_ = 0;
  std::shared_ptr<MemoryBudget> budget_;
};

template <typename T>
class GrowingArray : public GrowingMemory {
 public:
  void reserve(size_t size) { reserve_bytes(size * sizeof(T)); }

  [[nodiscard]] T* data() const { return as<T>(); }
  T& operator[](size_t index) const { return data()[index]; }
};

}  // namespace olap
