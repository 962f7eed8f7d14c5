// Casts between numbers, and of integers to text.
#include <array>
#include <charconv>
#include <cmath>

#include "engine/expr/exact.h"
#include "engine/expr/float_range.h"
#include "engine/expr/functions.h"
#include "engine/numeric/decimal.h"

namespace olap {
namespace {

NodePtr float_to_integer(OlapType type, const NodePtr& operand) {
  const WordRange limits = widest_shape(type).range;
  const auto least = static_cast<double>(limits.min);
  const auto fits = [least](double rounded) { return rounded >= least && rounded < -least; };
  const std::optional<FloatRange> range = FloatRange::of(operand->shape());
  const bool safe = range && fits(std::rint(range->min)) && fits(std::rint(range->max));
  const Shape shape{
      .type = type,
      .range = safe ? WordRange{std::llrint(range->min), std::llrint(range->max)} : limits};
  return make_strict(shape, {.can_fail = !safe}, {operand}, [=](const Operands& in) {
    const double* rounded = in.map(kernels().round_floats, in.first.floats());
    if (!safe &&
        in.any_live(in.generate<uint8_t>([=](uint32_t row) { return !fits(rounded[row]); }))) {
      throw_out_of_range(type);
    }
    return in.generate<int64_t>(
        [=](uint32_t row) { return fits(rounded[row]) ? static_cast<int64_t>(rounded[row]) : 0; });
  });
}

NodePtr to_integer(OlapType type, NodePtr operand) {
  const Shape& from = operand->shape();
  if (from.form == Form::kFloat) {
    return float_to_integer(type, operand);
  }
  if (from.type == OLAP_NUMERIC) {
    operand = from.form == Form::kBytes ? nullptr : make_rounded(operand, OLAP_ROUND, 0);
  }
  return operand == nullptr ? nullptr : make_checked(type, Interval::of(operand->shape()), operand);
}

NodePtr numeric_text_to_float(const NodePtr& operand) {
  const Traits traits{.can_fail = true, .costly = true};
  return make_strict(widest_shape(OLAP_FLOAT64), traits, {operand}, [](const Operands& in) {
    return in.generate<double>([&](uint32_t row) {
      return in.first.is_null(row) ? 0 : Decimal::parse(in.first.bytes()[row]).to_double();
    });
  });
}

NodePtr to_float8(const NodePtr& operand) {
  const Shape& from = operand->shape();
  if (from.form == Form::kFloat) {
    return make_strict(float_shape(OLAP_FLOAT64, FloatRange::of(from)), {}, {operand}, same_values);
  }
  if (from.form == Form::kBytes) {
    return numeric_text_to_float(operand);
  }
  // One division of two exact doubles rounds as parsing the digits does.
  return from.scale == 0 || Interval::of(from).is_small() ? make_float_quotient(operand) : nullptr;
}

NodePtr integer_to_float4(const NodePtr& operand) {
  const WordRange words = Interval::of(operand->shape()).clamp();
  const FloatRange range{static_cast<float>(words.min), static_cast<float>(words.max)};
  return make_strict(float_shape(OLAP_FLOAT32, range), {}, {operand}, [](const Operands& in) {
    return in.generate<double>(
        [words = in.first.words()](uint32_t row) { return static_cast<float>(words[row]); });
  });
}

NodePtr integer_to_text(const NodePtr& operand) {
  return make_strict(widest_shape(OLAP_TEXT), {.costly = true}, {operand}, [](const Operands& in) {
    return in.generate<std::string_view>([&](uint32_t row) {
      std::array<char, sizeof("-9223372036854775808")> text;
      const char* end = std::to_chars(text.begin(), text.end(), in.first.words()[row]).ptr;
      return in.first.is_null(row) ? "" : in.arena().copy({text.data(), end});
    });
  });
}

}  // namespace

NodePtr make_float_quotient(const NodePtr& number) {
  const Interval interval = Interval::of(number->shape());
  const auto divisor = static_cast<double>(power_of_ten(number->shape().scale));
  const FloatRange range{static_cast<double>(interval.min) / divisor,
                         static_cast<double>(interval.max) / divisor};
  return make_strict(float_shape(OLAP_FLOAT64, range), {}, {at_full_scale(number)},
                     [divisor](const Operands& in) {
                       auto* out = in.allocate<double>();
                       kernels().to_floats(in.first.words(), divisor, in.size(), out);
                       return out;
                     });
}

NodePtr make_cast(const FunctionCall& call) {
  const NodePtr& operand = call.arguments[0];
  const bool integer = call.shape(0).form == Form::kInteger;
  switch (call.expr.type) {
    case OLAP_NUMERIC:
      return integer ? make_strict(decimal_shape(0, Interval::of(call.shape(0))), {}, {operand},
                                   same_values)
                     : nullptr;
    case OLAP_FLOAT32:
      return integer ? integer_to_float4(operand) : nullptr;
    case OLAP_FLOAT64:
      return to_float8(operand);
    case OLAP_TEXT:
      return integer_to_text(operand);
    default:
      return to_integer(call.expr.type, operand);
  }
}

}  // namespace olap
