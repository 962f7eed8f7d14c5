// How the values of a column or an expression are held, and what is known about all of them.
//
// Shapes are fixed when a query starts to run, from the summaries of the segments that it reads.
// Operators use them to choose narrow arithmetic, leave out NULL handling, and group in arrays.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

#include "engine/abi/value.h"

namespace olap {

__extension__ using Int128 = __int128;

// Every form but kBytes has a *word*: an int64 that identifies the value and sorts as it does.
// Segments store these numbers: never change one.
enum class Form : uint8_t {
  kInteger = 0,       // the word is the value
  kFloat = 1,         // held as a double; see float_to_word
  kDecimal = 2,       // a numeric of word / 10^scale, displayed with `scale` digits
  kMixedDecimal = 3,  // a numeric whose display scale differs by row; see mixed_word
  kBytes = 4,         // also a numeric that fits neither form above, as PostgreSQL prints it
};

struct WordRange {
  int64_t min = std::numeric_limits<int64_t>::min();
  int64_t max = std::numeric_limits<int64_t>::max();

  [[nodiscard]] bool empty() const { return min > max; }
};

inline constexpr WordRange kNoWords{1, 0};
inline constexpr uint64_t kUnknownCount = std::numeric_limits<uint64_t>::max();
inline constexpr uint32_t kUnknownLength = std::numeric_limits<uint32_t>::max();

struct Shape {
  OlapType type = OLAP_INT64;
  Form form = Form::kInteger;
  uint8_t scale = 0;  // of the two decimal forms
  bool nullable = true;
  WordRange range{};                      // holds every word; empty if all values are NULL
  uint64_t max_distinct = kUnknownCount;  // of kBytes: no more values than this
  uint32_t max_length = kUnknownLength;   // of kBytes: no value has more bytes

  [[nodiscard]] bool same_form(const Shape& other) const {
    return form == other.form && scale == other.scale;
  }
};

// The shape that holds any value of the type.
Shape widest_shape(OlapType type);
// The narrowest shape that holds this one value.
Shape shape_of(OlapType type, const OlapValue& value);
// The narrowest shape that holds the values of both, which have one type.
Shape unite(const Shape& left, const Shape& right);

// Next to zero: the two are equal in PostgreSQL, but are displayed differently.
inline constexpr int64_t kNegativeZeroWord = -1;

// NaN is one word, above infinity.
inline int64_t float_to_word(double value) {
  if (std::isnan(value)) {
    return std::bit_cast<int64_t>(std::numeric_limits<double>::quiet_NaN());
  }
  const auto bits = std::bit_cast<int64_t>(value);
  return bits < 0 ? bits ^ std::numeric_limits<int64_t>::max() : bits;
}

inline double word_to_float(int64_t word) {
  return std::bit_cast<double>(word < 0 ? word ^ std::numeric_limits<int64_t>::max() : word);
}

// A kMixedDecimal word: the value times 10^(the shape's scale), above the row's own display scale,
// which is at most the shape's. Equal numbers such as 1.0 and 1.00 differ in the low bits only.
inline constexpr int kDisplayScaleBits = 5;
inline constexpr int64_t kDisplayScaleMask = (1 << kDisplayScaleBits) - 1;

inline int64_t mixed_word(int64_t scaled, int display_scale) {
  return (scaled << kDisplayScaleBits) | display_scale;
}

// What a word is shifted right by, to be the number without its display scale.
inline int scale_shift(const Shape& shape) {
  return shape.form == Form::kMixedDecimal ? kDisplayScaleBits : 0;
}

// One number for all words of equal value.
inline int64_t canonical_word(Form form, int64_t word) {
  if (form == Form::kMixedDecimal) {
    return word >> kDisplayScaleBits;
  }
  return form == Form::kFloat && word == kNegativeZeroWord ? 0 : word;
}

// For exponents from 0 to OLAP_MAX_DECIMAL_SCALE.
int64_t power_of_ten(int exponent);

inline std::string_view bytes_of(const OlapValue& value) {
  return {value.data, value.size};
}

// True if nothing tells the two apart: 1.0 is not 1.00, and 0 is not -0.
inline bool identical(const OlapValue& left, const OlapValue& right) {
  if (left.kind != right.kind) {
    return false;
  }
  if (left.kind == OLAP_VALUE_BYTES) {
    return bytes_of(left) == bytes_of(right);
  }
  return left.kind == OLAP_VALUE_NULL ||
         (left.integer == right.integer &&
          (left.kind != OLAP_VALUE_DECIMAL || left.scale == right.scale));
}

OlapValue bytes_value(std::string_view bytes);
OlapValue word_value(const Shape& shape, int64_t word);
// The word of a value that is not NULL and that the shape holds.
int64_t word_of(const Shape& shape, const OlapValue& value);

}  // namespace olap
