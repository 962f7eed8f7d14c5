// Every stored column is a sequence of unsigned *codes*, and a code book that gives their values.
//
// Code 0 is NULL, and codes 1 to max_code are values. In an ordered book a greater code has a
// greater word, or greater bytes, so a comparison with a constant is a range of codes.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "engine/values/vector.h"

namespace olap {

inline constexpr uint64_t kNullCode = 0;

// Like float_to_word for a float4, but in 32 bits. NaN is the number after infinity's.
inline int64_t single_to_number(float value) {
  if (std::isnan(value)) {
    return std::bit_cast<int32_t>(std::numeric_limits<float>::infinity()) + 1;
  }
  const auto bits = std::bit_cast<int32_t>(value);
  return bits < 0 ? bits ^ std::numeric_limits<int32_t>::max() : bits;
}

inline float number_to_single(int64_t number) {
  const auto bits = static_cast<int32_t>(number);
  const auto value =
      std::bit_cast<float>(bits < 0 ? bits ^ std::numeric_limits<int32_t>::max() : bits);
  return std::isnan(value) ? std::numeric_limits<float>::quiet_NaN() : value;
}

// Borrows its arrays from the column that it belongs to. Immutable, and checked when it is opened.
struct CodeBook {
  // Segments store these numbers: never change one.
  enum class Kind : uint8_t {
    kLinear = 0,   // number = base + (code - 1) * step; not every code need occur
    kNumbers = 1,  // number = numbers[code]
    kBytes = 2,    // `text` from offsets[code] up to offsets[code + 1]; empty for NULL
  };

  Shape shape;  // of this segment's values alone
  Kind kind = Kind::kLinear;
  uint64_t max_code = 0;
  bool ordered = true;  // false for raw bytes, whose entries are in row order and may repeat

  // A number is the value's word; but if this is not 0, the value is the float number / divisor,
  // rounded to the shape's type.
  double divisor = 0;
  // A divisor that means instead: the numbers are those of single_to_number.
  static constexpr double kSingleBits = -1;
  int64_t base = 0;
  uint64_t step = 1;
  const int64_t* numbers = nullptr;
  const uint32_t* offsets = nullptr;
  const char* text = nullptr;  // may be read kSimdPadding bytes past its end

  // The word of a code that is not NULL, in this book's shape.
  [[nodiscard]] int64_t word(uint64_t code) const;
  [[nodiscard]] std::string_view bytes(uint64_t code) const {
    return {text + offsets[code], offsets[code + 1] - offsets[code]};
  }

  // In an ordered book: the first code whose value is not less, or max_code + 1.
  [[nodiscard]] uint64_t lower_bound(int64_t word) const;
  [[nodiscard]] uint64_t lower_bound(std::string_view bytes) const;

  // The codes' values in the shape `as`, which holds all of this book's.
  Vector decode(std::span<const uint32_t> codes, const Shape& as, Arena& arena) const;
  Vector decode(std::span<const uint64_t> codes, const Shape& as, Arena& arena) const;
  // The same for the shim, into every `stride`th place of `out`.
  void decode_values(std::span<const uint64_t> codes, Arena& arena, OlapValue* out,
                     size_t stride = 1) const {
    to_values(decode(codes, shape, arena), shape, codes.size(), out, stride);
  }
};

}  // namespace olap
