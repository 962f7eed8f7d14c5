// Interval arithmetic on words, wide enough that it cannot overflow itself.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "engine/expr/kernels.h"
#include "engine/values/shape.h"

namespace olap {

// The operands of + - * must each fit a word.
struct Interval {
  Int128 min;
  Int128 max;

  // Of a shape's integers, or its numerics times 10^scale. Never empty.
  static Interval of(const Shape& shape) {
    const int shift = scale_shift(shape);
    return shape.range.empty() ? Interval{0, 0}
                               : Interval{shape.range.min >> shift, shape.range.max >> shift};
  }

  [[nodiscard]] bool contains(Int128 value) const { return min <= value && value <= max; }
  [[nodiscard]] bool fits(WordRange range = {}) const {
    return range.min <= min && max <= range.max;
  }
  [[nodiscard]] Int128 magnitude() const { return std::max(-min, max); }
  [[nodiscard]] bool is_small() const { return magnitude() < kExactInDouble; }

  // The part that lies in `range`, or the end of it that is nearest.
  [[nodiscard]] WordRange clamp(WordRange range = {}) const {
    return {static_cast<int64_t>(std::clamp<Int128>(min, range.min, range.max)),
            static_cast<int64_t>(std::clamp<Int128>(max, range.min, range.max))};
  }

  [[nodiscard]] Interval times(int64_t factor) const { return *this * Interval{factor, factor}; }
  Interval operator-() const { return {-max, -min}; }
  Interval operator+(Interval other) const { return {min + other.min, max + other.max}; }
  Interval operator-(Interval other) const { return *this + -other; }
  Interval operator*(Interval other) const {
    const auto [least, greatest] =
        std::minmax({min * other.min, min * other.max, max * other.min, max * other.max});
    return {least, greatest};
  }
};

}  // namespace olap
