// Whole-array operations on the rows of one batch, with their results in its arena.
#pragma once

#include <cstdint>

#include "engine/expr/kernels.h"
#include "engine/values/batch.h"

namespace olap {

// A boolean column as flags.
struct Truth {
  const uint8_t* holds = nullptr;  // 0 for NULL
  const uint8_t* nulls = nullptr;  // nullptr if no row is NULL
};

class Rows {
 public:
  Rows(uint32_t size, Arena& arena) : size_(size), arena_(&arena) {}
  explicit Rows(const Batch& batch) : Rows(batch.size(), batch.arena()) {}

  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] Arena& arena() const { return *arena_; }

  template <typename T>
  [[nodiscard]] T* allocate() const {
    return arena_->allocate<T>(size_);
  }

  // An array of value(row).
  template <typename T, typename Value>
  [[nodiscard]] T* generate(Value value) const {
    T* __restrict out = allocate<T>();
    for (uint32_t row = 0, size = size_; row < size; ++row) {
      out[row] = value(row);
    }
    return out;
  }

  template <typename In, typename Out>
  [[nodiscard]] Out* map(Kernels::Unary<In, Out> kernel, const In* values) const {
    Out* out = allocate<Out>();
    kernel(values, size_, out);
    return out;
  }

  template <typename In, typename Out>
  [[nodiscard]] Out* zip(Kernels::Binary<In, Out> kernel, const In* left, const In* right) const {
    Out* out = allocate<Out>();
    kernel(left, right, size_, out);
    return out;
  }

  [[nodiscard]] uint8_t* flags(bool value) const;
  [[nodiscard]] uint8_t* invert(const uint8_t* flags) const { return map(kernels().invert, flags); }
  // In these three, nullptr stands for flags that are all 0.
  [[nodiscard]] const uint8_t* either(const uint8_t* left, const uint8_t* right) const;
  [[nodiscard]] const uint8_t* except(const uint8_t* flags, const uint8_t* excluded) const;
  [[nodiscard]] bool any(const uint8_t* flags) const;
  [[nodiscard]] Positions positions(const uint8_t* flags) const {
    return positions_of(flags, size_, *arena_);
  }

  [[nodiscard]] int64_t* filled(int64_t word) const;
  // word * factor + offset.
  [[nodiscard]] const int64_t* affine(const int64_t* words, int64_t factor, int64_t offset) const;
  [[nodiscard]] uint8_t* within(const int64_t* words, WordRange range) const;
  // Rounded towards zero, and arbitrary for a divisor of 0. `small` promises that both magnitudes
  // are below kExactInDouble.
  [[nodiscard]] int64_t* divide(const int64_t* left, const int64_t* right, bool small) const;

  [[nodiscard]] Vector constant(const OlapValue& value, const Shape& shape) const;
  // Row-major, with a value of each vector in a row.
  [[nodiscard]] const OlapValue* tuples(const Vector* vectors, std::span<const Shape> shapes) const;

  [[nodiscard]] Truth truth(const Vector& booleans) const;
  [[nodiscard]] Vector booleans(const Truth& truth) const;
  [[nodiscard]] Truth negate(const Truth& truth) const;

 private:
  uint32_t size_;
  Arena* arena_;
};

// Builds a vector from pieces, each of which overwrites some rows.
class Patchwork {
 public:
  // Rows that no piece covers are those of `base`, or arbitrary if it has no values.
  Patchwork(Rows rows, Form form, Vector base = {}) : rows_(rows), form_(form), result_(base) {}

  // `piece` has all rows, of which the flagged ones count.
  void blend(const uint8_t* flags, const Vector& piece);
  // `piece` has a row for each position.
  void scatter(Positions positions, const Vector& piece);

  [[nodiscard]] const Vector& result() const { return result_; }

 private:
  template <typename T>
  T* own_values();

  Rows rows_;
  Form form_;
  Vector result_;
  void* values_ = nullptr;  // the result's, once they are a copy
};

}  // namespace olap
