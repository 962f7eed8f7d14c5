// Bounds of floats, as numbers.
#pragma once

#include <cmath>
#include <optional>

#include "engine/values/shape.h"

namespace olap {

struct FloatRange {
  double min;
  double max;

  // Nothing if the shape may hold an infinity or NaN.
  static std::optional<FloatRange> of(const Shape& shape) {
    if (shape.range.empty()) {
      return FloatRange{0, 0};
    }
    return FloatRange{word_to_float(shape.range.min), word_to_float(shape.range.max)}.if_finite();
  }

  [[nodiscard]] std::optional<FloatRange> if_finite() const {
    return std::isfinite(min) && std::isfinite(max) ? std::optional(*this) : std::nullopt;
  }
  [[nodiscard]] bool contains(double value) const { return min <= value && value <= max; }
  [[nodiscard]] double least_magnitude() const {
    return contains(0) ? 0 : std::fmin(std::fabs(min), std::fabs(max));
  }
  [[nodiscard]] double magnitude() const { return std::fmax(-min, max); }
};

// With both zeros if the range has one; of any float if there is no range.
inline Shape float_shape(OlapType type, std::optional<FloatRange> range) {
  Shape shape = widest_shape(type);
  if (range) {
    shape.range = {float_to_word(range->min == 0 ? -0.0 : range->min),
                   float_to_word(range->max == 0 ? 0.0 : range->max)};
  }
  return shape;
}

}  // namespace olap
