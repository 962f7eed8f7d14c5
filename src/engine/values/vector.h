// A column of a batch, in the form that its Shape names.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "engine/runtime/memory.h"
#include "engine/values/shape.h"

namespace olap {

// A few columns of this many words stay in the L1 cache.
inline constexpr uint32_t kBatchRows = 2048;

// Rows of a batch. They ascend, and may repeat.
using Positions = std::span<const uint16_t>;

// Borrows its arrays, which may be read kSimdPadding bytes past their end. A NULL row holds an
// arbitrary number, or an empty view.
struct Vector {
  const void* values = nullptr;
  const uint8_t* nulls = nullptr;  // 1 for NULL and else 0; nullptr if no row is NULL

  [[nodiscard]] const int64_t* words() const { return static_cast<const int64_t*>(values); }
  [[nodiscard]] const double* floats() const { return static_cast<const double*>(values); }
  [[nodiscard]] const std::string_view* bytes() const {
    return static_cast<const std::string_view*>(values);
  }
  [[nodiscard]] bool is_null(uint32_t row) const { return nulls != nullptr && nulls[row] != 0; }
};

// The rows' words: the vector's own array, unless it holds floats.
const int64_t* to_words(const Vector& vector, const Shape& shape, uint32_t size, Arena& arena);
Vector from_words(const int64_t* words, const uint8_t* nulls, const Shape& shape, uint32_t size,
                  Arena& arena);

Vector gather(const Vector& vector, Form form, Positions positions, Arena& arena);

template <typename T>
T* gather_array(const T* values, Positions positions, Arena& arena) {
  T* out = arena.allocate<T>(positions.size());
  for (size_t i = 0; i < positions.size(); ++i) {
    out[i] = values[positions[i]];
  }
  return out;
}

// The same values in a shape that holds them all, such as one from unite().
Vector widen(const Vector& vector, const Shape& from, const Shape& to, uint32_t size, Arena& arena);

// `size` copies of a value that the shape holds.
Vector broadcast(const OlapValue& value, const Shape& shape, uint32_t size, Arena& arena);

// The positions of the bytes of `flags` that are not 0.
Positions positions_of(const uint8_t* flags, uint32_t size, Arena& arena);

// Writes every `stride`th value of `out`. Bytes are borrowed from the vector.
void to_values(const Vector& vector, const Shape& shape, uint32_t size, OlapValue* out,
               size_t stride);
// Reads every `stride`th value, each of which the shape must hold. Bytes are copied to the arena.
Vector from_values(const OlapValue* values, size_t stride, const Shape& shape, uint32_t size,
                   Arena& arena);

}  // namespace olap
