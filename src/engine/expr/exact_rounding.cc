// Rounding of numerics that have words.
#include <algorithm>

#include "engine/expr/exact.h"
#include "engine/expr/functions.h"

namespace olap {
namespace {

// Rounds to multiples of `unit`, and counts them.
struct Rounding {
  int64_t unit;
  int64_t negative_bias;  // added before dividing towards zero
  int64_t positive_bias;

  static Rounding of(OlapFunction how, int64_t unit) {
    switch (how) {
      case OLAP_FLOOR:
        return {unit, 1 - unit, 0};
      case OLAP_CEIL:
        return {unit, 0, unit - 1};
      case OLAP_ROUND:
        return {unit, -(unit / 2), unit / 2};
      default:
        return {unit, 0, 0};
    }
  }

  [[nodiscard]] Int128 apply(Int128 word) const {
    return (word + (word < 0 ? negative_bias : positive_bias)) / unit;
  }
};

}  // namespace

NodePtr at_full_scale(const NodePtr& numeric) {
  const Shape& shape = numeric->shape();
  if (shape.form != Form::kMixedDecimal) {
    return numeric;
  }
  return make_strict(
      decimal_shape(shape.scale, Interval::of(shape)), {}, {numeric}, [](const Operands& in) {
        const int64_t* words = in.first.words();
        return in.generate<int64_t>([=](uint32_t row) { return words[row] >> kDisplayScaleBits; });
      });
}

NodePtr make_rounded(const NodePtr& numeric, OlapFunction how, int64_t digits) {
  const int scale = numeric->shape().scale;
  if (digits > OLAP_MAX_DECIMAL_SCALE || scale - digits > OLAP_MAX_DECIMAL_SCALE) {
    return nullptr;
  }
  const int kept = std::min(static_cast<int>(digits), scale);
  const int result_scale = std::max(static_cast<int>(digits), 0);
  const Rounding rounding = Rounding::of(how, power_of_ten(scale - kept));
  const int64_t factor = power_of_ten(result_scale - kept);
  const Interval from = Interval::of(numeric->shape());
  const Interval biased = from + Interval{rounding.negative_bias, rounding.positive_bias};
  const Interval interval =
      Interval{rounding.apply(from.min), rounding.apply(from.max)}.times(factor);
  if (!biased.fits() || !interval.fits()) {
    return nullptr;
  }
  const bool small = biased.is_small() && rounding.unit < kExactInDouble;
  const auto compute = [=](const Operands& in) {
    const int64_t* words = in.first.words();
    if (rounding.unit > 1) {
      auto* sums = in.allocate<int64_t>();
      kernels().affine(words, 1, rounding.negative_bias, in.size(), sums);
      kernels().add_from(words, 0, rounding.positive_bias - rounding.negative_bias, in.size(),
                         sums);
      words = in.divide(sums, in.filled(rounding.unit), small);
    }
    return in.affine(words, factor, 0);
  };
  return make_strict(decimal_shape(result_scale, interval), {}, {at_full_scale(numeric)}, compute);
}

NodePtr make_exact_rounding(const FunctionCall& call) {
  const NodePtr& operand = call.arguments[0];
  if (call.shape(0).form == Form::kBytes) {
    return nullptr;
  }
  switch (call.expr.function) {
    case OLAP_FLOOR:
    case OLAP_CEIL:
    case OLAP_ROUND:
    case OLAP_TRUNCATE:
      return make_rounded(operand, call.expr.function,
                          call.arguments.size() > 1 ? call.constant(1).integer : 0);
    case OLAP_FIT: {
      const int64_t precision = call.constant(1).integer;
      const int64_t scale = call.constant(2).integer;
      NodePtr rounded = scale < 0 ? nullptr : make_rounded(operand, OLAP_ROUND, scale);
      const bool fits = rounded != nullptr && (precision > OLAP_MAX_DECIMAL_SCALE ||
                                               Interval::of(rounded->shape()).magnitude() <
                                                   power_of_ten(static_cast<int>(precision)));
      return fits ? rounded : nullptr;
    }
    default:
      return nullptr;
  }
}

}  // namespace olap
