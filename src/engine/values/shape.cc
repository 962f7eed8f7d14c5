#include "engine/values/shape.h"

#include <algorithm>
#include <array>
#include <optional>

namespace olap {
namespace {

constexpr auto kPowersOfTen = [] {
  std::array<int64_t, OLAP_MAX_DECIMAL_SCALE + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) {
    powers[i] = powers[i - 1] * 10;
  }
  return powers;
}();

template <typename Integer>
constexpr WordRange range_of() {
  return {std::numeric_limits<Integer>::min(), std::numeric_limits<Integer>::max()};
}

// The range of a decimal shape's words once they are mixed words of `scale`, if they fit.
std::optional<WordRange> as_mixed(const Shape& shape, int scale) {
  const int shift = scale_shift(shape);
  const Int128 factor = power_of_ten(scale - shape.scale);
  const Int128 min = (shape.range.min >> shift) * factor;
  const Int128 max = (shape.range.max >> shift) * factor;
  if (min < WordRange{}.min >> kDisplayScaleBits || max > WordRange{}.max >> kDisplayScaleBits) {
    return std::nullopt;
  }
  return WordRange{mixed_word(static_cast<int64_t>(min), 0),
                   mixed_word(static_cast<int64_t>(max), scale)};
}

WordRange hull(WordRange left, WordRange right) {
  return {std::min(left.min, right.min), std::max(left.max, right.max)};
}

bool holds_only_nulls(const Shape& shape) {
  return shape.form != Form::kBytes && shape.range.empty();
}

Shape unite_values(const Shape& left, const Shape& right) {
  if (holds_only_nulls(left) || holds_only_nulls(right)) {
    return holds_only_nulls(left) ? right : left;
  }
  Shape united = left;
  if (left.same_form(right)) {
    united.range = hull(left.range, right.range);
    united.max_length = std::max(left.max_length, right.max_length);
    if (__builtin_add_overflow(left.max_distinct, right.max_distinct, &united.max_distinct)) {
      united.max_distinct = kUnknownCount;
    }
    return united;
  }
  if (left.form != Form::kBytes && right.form != Form::kBytes) {
    united.form = Form::kMixedDecimal;
    united.scale = std::max(left.scale, right.scale);
    const auto left_range = as_mixed(left, united.scale);
    const auto right_range = as_mixed(right, united.scale);
    if (left_range && right_range) {
      united.range = hull(*left_range, *right_range);
      return united;
    }
  }
  return widest_shape(left.type);
}

}  // namespace

Shape widest_shape(OlapType type) {
  Shape shape{.type = type};
  switch (type) {
    case OLAP_BOOL:
      shape.range = {0, 1};
      break;
    case OLAP_INT16:
      shape.range = range_of<int16_t>();
      break;
    case OLAP_INT32:
    case OLAP_DATE:
      shape.range = range_of<int32_t>();
      break;
    case OLAP_INT64:
    case OLAP_TIMESTAMP:
    case OLAP_TIMESTAMPTZ:
      break;
    case OLAP_FLOAT32:
    case OLAP_FLOAT64:
      shape.form = Form::kFloat;
      break;
    case OLAP_NUMERIC:
    case OLAP_TEXT:
    case OLAP_UUID:
    case OLAP_OPAQUE:
      shape.form = Form::kBytes;
      break;
  }
  return shape;
}

Shape shape_of(OlapType type, const OlapValue& value) {
  Shape shape = widest_shape(type);
  shape.nullable = value.kind == OLAP_VALUE_NULL;
  if (type == OLAP_NUMERIC && value.kind != OLAP_VALUE_BYTES) {
    shape.form = Form::kDecimal;
    shape.scale = shape.nullable ? 0 : value.scale;
  }
  if (shape.form == Form::kBytes) {
    shape.max_distinct = shape.nullable ? 0 : 1;
    shape.max_length = shape.nullable ? 0 : value.size;
  } else if (shape.nullable) {
    shape.range = kNoWords;
  } else {
    const int64_t word = word_of(shape, value);
    shape.range = {word, word};
  }
  return shape;
}

Shape unite(const Shape& left, const Shape& right) {
  Shape united = unite_values(left, right);
  united.nullable = left.nullable || right.nullable;
  return united;
}

int64_t power_of_ten(int exponent) {
  return kPowersOfTen[exponent];
}

OlapValue bytes_value(std::string_view bytes) {
  OlapValue value{};
  value.kind = OLAP_VALUE_BYTES;
  value.data = bytes.data();
  value.size = static_cast<uint32_t>(bytes.size());
  return value;
}

OlapValue word_value(const Shape& shape, int64_t word) {
  OlapValue value{};
  if (shape.form == Form::kFloat) {
    value.kind = OLAP_VALUE_FLOAT;
    value.real = word_to_float(word);
  } else if (shape.form == Form::kMixedDecimal) {
    value.kind = OLAP_VALUE_DECIMAL;
    // A damaged segment may hold any display scale.
    value.scale = std::min<uint8_t>(word & kDisplayScaleMask, shape.scale);
    value.integer = (word >> kDisplayScaleBits) / power_of_ten(shape.scale - value.scale);
  } else {
    value.kind = shape.form == Form::kDecimal ? OLAP_VALUE_DECIMAL : OLAP_VALUE_INTEGER;
    value.scale = shape.scale;
    value.integer = word;
  }
  return value;
}

int64_t word_of(const Shape& shape, const OlapValue& value) {
  if (shape.form == Form::kFloat) {
    return float_to_word(value.real);
  }
  if (shape.form == Form::kMixedDecimal) {
    return mixed_word(value.integer * power_of_ten(shape.scale - value.scale), value.scale);
  }
  return value.integer;
}

}  // namespace olap
