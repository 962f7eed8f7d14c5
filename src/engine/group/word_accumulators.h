// Accumulators whose state is a few plain words, and how to read each.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "engine/group/accumulator.h"

namespace olap {

// One word. It does not look at the values.
AccumulatorPtr make_count();

// Of integers and decimals, in units of the shape's scale. The narrow sum is one word, for callers
// that know it cannot overflow; the others are an Int128, which squares must be known to fit.
AccumulatorPtr make_narrow_sum(const Shape& input);
AccumulatorPtr make_wide_sum(const Shape& input);
AccumulatorPtr make_sum_of_squares(const Shape& input);

inline Int128 read_wide(const int64_t* state) {
  Int128 sum = 0;
  std::memcpy(&sum, state, sizeof sum);
  return sum;
}

inline void add_wide(int64_t* state, Int128 addend) {
  const Int128 sum = read_wide(state) + addend;
  std::memcpy(state, &sum, sizeof sum);
}

// The state is the word XOR this, which makes the wanted word the greatest unsigned number.
inline uint64_t extreme_flip(bool greatest) {
  constexpr uint64_t kSignBit = uint64_t{1} << 63;
  return greatest ? kSignBit : ~kSignBit;
}

AccumulatorPtr make_extreme_word(const Shape& input, bool greatest);

// One word: the greatest display scale of kMixedDecimal values.
AccumulatorPtr make_display_scale();

// Raises PostgreSQL's overflow error, row by row only if `may_overflow`.
AccumulatorPtr make_float_sum(bool may_overflow);

// The sum is stored negated, so that no rows give -0: the one float that changes no sum.
inline double read_float_sum(const int64_t* state) {
  return -std::bit_cast<double>(*state);
}

// PostgreSQL's state for the variance of floats, after Youngs and Cramer.
struct Moments {
  double count;
  double sum;
  double squared_deviations;
};

AccumulatorPtr make_moments();

inline Moments read_moments(const int64_t* state) {
  return {std::bit_cast<double>(state[0]), std::bit_cast<double>(state[1]),
          std::bit_cast<double>(state[2])};
}

}  // namespace olap
