// Arithmetic on integers and on numerics that have words. It is checked only where the operands'
// ranges allow an error.
#include <algorithm>
#include <cstdlib>
#include <utility>

#include "engine/expr/exact.h"
#include "engine/expr/functions.h"
#include "engine/runtime/error.h"

namespace olap {
namespace {

constexpr int64_t kLeastWord = std::numeric_limits<int64_t>::min();

Interval combine(OlapFunction function, Interval left, Interval right) {
  if (function == OLAP_MULTIPLY) {
    return left * right;
  }
  return function == OLAP_ADD ? left + right : left - right;
}

Kernels::Binary<int64_t> kernel_of(OlapFunction function) {
  if (function == OLAP_MULTIPLY) {
    return kernels().multiply;
  }
  return function == OLAP_ADD ? kernels().add : kernels().subtract;
}

const uint8_t* overflows(OlapFunction function, const Operands& in) {
  const int64_t* left = in.first.words();
  const int64_t* right = in.second.words();
  return in.generate<uint8_t>([=](uint32_t row) {
    int64_t result = 0;
    if (function == OLAP_MULTIPLY) {
      return __builtin_mul_overflow(left[row], right[row], &result);
    }
    return function == OLAP_ADD ? __builtin_add_overflow(left[row], right[row], &result)
                                : __builtin_sub_overflow(left[row], right[row], &result);
  });
}

NodePtr make_integer_operation(OlapFunction function, OlapType type, const NodePtr& left,
                               const NodePtr& right) {
  const Interval interval =
      combine(function, Interval::of(left->shape()), Interval::of(right->shape()));
  const bool may_wrap = !interval.fits();
  const auto compute = [=](const Operands& in) {
    if (may_wrap && in.any_live(overflows(function, in))) {
      throw_out_of_range(type);
    }
    return in.zip(kernel_of(function), in.first.words(), in.second.words());
  };
  const Shape shape{.type = OLAP_INT64, .range = interval.clamp()};
  return make_checked(type, Interval::of(shape),
                      make_strict(shape, {.can_fail = may_wrap}, {left, right}, compute));
}

Interval quotients(Interval dividend, Interval divisor) {
  if (divisor.min < 0 || divisor.max == 0) {
    return {-dividend.magnitude(), dividend.magnitude()};
  }
  const Int128 least = std::max<Int128>(divisor.min, 1);
  return {std::min(dividend.min / least, dividend.min / divisor.max),
          std::max(dividend.max / least, dividend.max / divisor.max)};
}

Interval remainders(Interval dividend, Interval divisor) {
  const Int128 largest = std::max<Int128>(divisor.magnitude() - 1, 0);
  return {std::clamp<Int128>(dividend.min, -largest, 0),
          std::clamp<Int128>(dividend.max, 0, largest)};
}

NodePtr make_integer_division(bool modulo, OlapType type, const NodePtr& left,
                              const NodePtr& right) {
  const Interval dividend = Interval::of(left->shape());
  const Interval divisor = Interval::of(right->shape());
  const Interval interval = modulo ? remainders(dividend, divisor) : quotients(dividend, divisor);
  const bool may_be_zero = divisor.contains(0);
  const bool may_wrap = !interval.fits();
  const bool small = dividend.is_small() && divisor.is_small();
  const auto compute = [=](const Operands& in) {
    const int64_t* first = in.first.words();
    const int64_t* second = in.second.words();
    if (may_be_zero && in.any_live(in.within(second, {0, 0}))) {
      throw_division_by_zero();
    }
    if (may_wrap && in.any_live(in.zip(kernels().both, in.within(first, {kLeastWord, kLeastWord}),
                                       in.within(second, {-1, -1})))) {
      throw_out_of_range(type);
    }
    const int64_t* quotients = in.divide(first, second, small);
    return modulo ? in.zip(kernels().subtract, first, in.zip(kernels().multiply, quotients, second))
                  : quotients;
  };
  const Shape shape{.type = OLAP_INT64, .range = interval.clamp()};
  return make_checked(
      type, Interval::of(shape),
      make_strict(shape, {.can_fail = may_be_zero || may_wrap}, {left, right}, compute));
}

// Bounds of the display scales.
std::pair<int, int> scales_of(const Shape& shape) {
  return {shape.form == Form::kMixedDecimal ? 0 : shape.scale, shape.scale};
}

// nullptr if such numbers may have no word.
std::optional<Shape> mixed_shape(int scale, Interval scaled) {
  const Interval words = scaled.times(kDisplayScaleMask + 1) + Interval{0, kDisplayScaleMask};
  if (!words.fits()) {
    return std::nullopt;
  }
  Shape shape = decimal_shape(scale, words);
  shape.form = Form::kMixedDecimal;
  return shape;
}

// An operand of a decimal operation, brought to the scale that it needs.
struct DecimalOperand {
  Shape shape;
  int64_t factor;

  [[nodiscard]] bool is_mixed() const { return shape.form == Form::kMixedDecimal; }
  [[nodiscard]] Interval interval() const { return Interval::of(shape).times(factor); }
  [[nodiscard]] const int64_t* scaled(const int64_t* words, Rows rows) const {
    if (is_mixed()) {
      words = rows.generate<int64_t>([=](uint32_t row) { return words[row] >> kDisplayScaleBits; });
    }
    return rows.affine(words, factor, 0);
  }
  [[nodiscard]] int display_scale(int64_t word) const {
    return is_mixed() ? static_cast<int>(word & kDisplayScaleMask) : shape.scale;
  }
};

NodePtr make_decimal_operation(OlapFunction function, const NodePtr& left, const NodePtr& right) {
  const bool product = function == OLAP_MULTIPLY;
  const auto result_scale = [product](int first, int second) {
    return product ? first + second : std::max(first, second);
  };
  const int scale = result_scale(left->shape().scale, right->shape().scale);
  if (scale > OLAP_MAX_DECIMAL_SCALE) {
    return nullptr;
  }
  const auto operand = [&](const Shape& shape) {
    return DecimalOperand{shape, product ? 1 : power_of_ten(scale - shape.scale)};
  };
  const DecimalOperand first = operand(left->shape());
  const DecimalOperand second = operand(right->shape());
  if (!first.interval().fits() || !second.interval().fits()) {
    return nullptr;
  }
  const Interval interval = combine(function, first.interval(), second.interval());
  if (!interval.fits()) {
    return nullptr;
  }
  const bool mixed =
      result_scale(scales_of(first.shape).first, scales_of(second.shape).first) < scale;
  const std::optional<Shape> shape =
      mixed ? mixed_shape(scale, interval) : decimal_shape(scale, interval);
  if (!shape) {
    return nullptr;
  }
  return make_strict(*shape, {}, {left, right}, [=](const Operands& in) {
    const int64_t* lefts = in.first.words();
    const int64_t* rights = in.second.words();
    int64_t* out = in.zip(kernel_of(function), first.scaled(lefts, in), second.scaled(rights, in));
    for (uint32_t row = 0; mixed && row < in.size(); ++row) {
      out[row] = mixed_word(out[row], result_scale(first.display_scale(lefts[row]),
                                                   second.display_scale(rights[row])));
    }
    return out;
  });
}

// OLAP_NEGATE or OLAP_ABS.
NodePtr make_sign_change(OlapFunction function, const NodePtr& operand) {
  Shape shape = operand->shape();
  const Interval from = Interval::of(shape);
  const bool absolute = function == OLAP_ABS;
  const Interval interval =
      absolute ? Interval{std::max<Int128>({from.min, -from.max, 0}), from.magnitude()} : -from;
  const bool may_wrap = !interval.fits();
  const int64_t kept = shape.form == Form::kMixedDecimal ? kDisplayScaleMask : 0;
  if (kept != 0) {
    const std::optional<Shape> mixed = mixed_shape(shape.scale, interval);
    if (!mixed) {
      return nullptr;
    }
    shape = *mixed;
  } else if (may_wrap && shape.type == OLAP_NUMERIC) {
    return nullptr;
  } else {
    shape.range = interval.clamp();
  }
  NodePtr node = make_strict(shape, {.can_fail = may_wrap}, {operand}, [=](const Operands& in) {
    const int64_t* words = in.first.words();
    if (may_wrap && in.any_live(in.within(words, {kLeastWord, kLeastWord}))) {
      throw_out_of_range(OLAP_INT64);
    }
    return in.generate<int64_t>([=](uint32_t row) {
      const int64_t number = words[row] & ~kept;
      return (absolute && number >= 0 ? number : -number) | (words[row] & kept);
    });
  });
  return shape.type == OLAP_NUMERIC ? node : make_checked(shape.type, Interval::of(shape), node);
}

}  // namespace

void throw_out_of_range(OlapType integer_type) {
  const char* name = integer_type == OLAP_INT32 ? "integer" : "bigint";
  throw Error(sqlstate::kOutOfRange,
              std::string(integer_type == OLAP_INT16 ? "smallint" : name) + " out of range");
}

NodePtr make_checked(OlapType type, Interval interval, const NodePtr& integers) {
  const WordRange limits = widest_shape(type).range;
  const bool may_fail = !interval.fits(limits);
  if (!may_fail && integers->shape().type == type) {
    return integers;
  }
  return make_strict(
      {.type = type, .range = interval.clamp(limits)}, {.can_fail = may_fail}, {integers},
      [=](const Operands& in) {
        if (may_fail && in.any_live(in.invert(in.within(in.first.words(), limits)))) {
          throw_out_of_range(type);
        }
        return in.first.values;
      });
}

NodePtr make_exact_arithmetic(const FunctionCall& call) {
  const OlapFunction function = call.expr.function;
  const auto arguments = call.arguments;
  if (std::ranges::any_of(arguments,
                          [](const NodePtr& node) { return node->shape().form == Form::kBytes; })) {
    return nullptr;
  }
  const bool numeric = call.expr.type == OLAP_NUMERIC;
  switch (function) {
    case OLAP_ADD:
    case OLAP_SUBTRACT:
    case OLAP_MULTIPLY:
      return numeric ? make_decimal_operation(function, arguments[0], arguments[1])
                     : make_integer_operation(function, call.expr.type, arguments[0], arguments[1]);
    case OLAP_DIVIDE:
    case OLAP_MODULO:
      return numeric ? nullptr
                     : make_integer_division(function == OLAP_MODULO, call.expr.type, arguments[0],
                                             arguments[1]);
    case OLAP_NEGATE:
    case OLAP_ABS:
      return make_sign_change(function, arguments[0]);
    default:
      return nullptr;
  }
}

}  // namespace olap
