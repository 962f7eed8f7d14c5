#include "engine/group/state_builder.h"

#include <algorithm>
#include <cmath>

#include "engine/group/blob_accumulators.h"
#include "engine/group/value_list.h"
#include "engine/group/word_accumulators.h"

namespace olap {
namespace {

// The bounds of the numbers that a sum adds up, and of 0.
WordRange addend_range(const Shape& shape) {
  if (shape.range.empty()) {
    return {0, 0};
  }
  const int shift = scale_shift(shape);
  return {std::min<int64_t>(shape.range.min >> shift, 0),
          std::max<int64_t>(shape.range.max >> shift, 0)};
}

}  // namespace

int64_t StateBuilder::max_rows() const {
  return static_cast<int64_t>(std::min<uint64_t>(max_rows_, WordRange{}.max));
}

Slot StateBuilder::require(Measure measure, const AggregateInput& input) {
  for (const Part& part : parts_) {
    if (part.measure == measure && part.input == input) {
      return part.slot;
    }
  }
  const Slot slot = layout_.add(make(measure, input));
  input.feed->connect(input.filter, input.argument, slot);
  parts_.push_back({measure, input, slot});
  return slot;
}

int StateBuilder::require_presence(const AggregateInput& input) {
  if (has_keys_ && input.filter == nullptr && !input.may_miss_groups &&
      !input.argument->shape().nullable) {
    return -1;
  }
  return static_cast<int>(require_value_count(input));
}

uint32_t StateBuilder::require_value_count(const AggregateInput& input) {
  AggregateInput counted = input;
  counted.collation = nullptr;
  if (counted.argument != nullptr && !counted.argument->shape().nullable) {
    counted.argument = nullptr;
  }
  return require(Measure::kCount, counted).word;
}

WordRange StateBuilder::sum_range(const Shape& shape) const {
  const int shift = scale_shift(shape);
  const WordRange addends = addend_range(shape);
  const Int128 min = Int128{addends.min} * max_rows();
  const Int128 max = Int128{addends.max} * max_rows();
  if (min < WordRange{}.min >> shift || max > WordRange{}.max >> shift) {
    return kNoWords;
  }
  return {static_cast<int64_t>(min), static_cast<int64_t>(max)};
}

SumWidth StateBuilder::sum_width(const Shape& shape) const {
  if (shape.form == Form::kBytes) {
    return SumWidth::kText;
  }
  return sum_range(shape).empty() ? SumWidth::kWide : SumWidth::kNarrow;
}

SumWidth StateBuilder::squares_width(const Shape& shape) const {
  const WordRange addends = addend_range(shape);
  const double largest =
      std::max(-static_cast<double>(addends.min), static_cast<double>(addends.max));
  const bool fits = largest * largest * static_cast<double>(max_rows()) < 0x1p126;
  return shape.form != Form::kBytes && fits ? SumWidth::kWide : SumWidth::kText;
}

bool StateBuilder::floats_may_overflow(const Shape& shape, int power) const {
  if (shape.range.empty() || shape.type == OLAP_FLOAT32) {
    return false;
  }
  const auto is_safe = [&](int64_t word) {
    const double sum = 2 * std::abs(word_to_float(word)) * static_cast<double>(max_rows());
    return std::isfinite(power == 2 ? sum * sum : sum);
  };
  return !is_safe(shape.range.min) || !is_safe(shape.range.max);
}

AccumulatorPtr StateBuilder::make_sum(const Shape& shape) const {
  if (shape.form == Form::kFloat) {
    return make_float_sum(floats_may_overflow(shape, 1));
  }
  switch (sum_width(shape)) {
    case SumWidth::kNarrow:
      return make_narrow_sum(shape);
    case SumWidth::kWide:
      return make_wide_sum(shape);
    case SumWidth::kText:
      break;
  }
  return make_decimal_sum(shape, false);
}

AccumulatorPtr StateBuilder::make(Measure measure, const AggregateInput& input) const {
  const Shape shape = input.argument != nullptr ? input.argument->shape() : Shape{};
  const bool greatest = measure == Measure::kGreatest;
  switch (measure) {
    case Measure::kCount:
      return make_count();
    case Measure::kSum:
      return make_sum(shape);
    case Measure::kSumOfSquares:
      return squares_width(shape) == SumWidth::kWide ? make_sum_of_squares(shape)
                                                     : make_decimal_sum(shape, true);
    case Measure::kDisplayScale:
      return make_display_scale();
    case Measure::kMoments:
      return make_moments();
    case Measure::kLeast:
    case Measure::kGreatest:
      return shape.form == Form::kBytes
                 ? make_extreme_bytes({shape.type, input.collation}, greatest)
                 : make_extreme_word(shape, greatest);
    case Measure::kDistinctSketch:
      return make_distinct_sketch(shape);
    case Measure::kQuantileSketch:
      return make_quantile_sketch();
    case Measure::kValueList:
      break;
  }
  return std::make_unique<ValueList>(shape);
}

}  // namespace olap
