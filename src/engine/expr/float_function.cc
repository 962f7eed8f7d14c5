// Arithmetic on floats, with PostgreSQL's errors for overflow, underflow and division by zero.
//
// A float4 result is computed as a double and rounded again, which for these operations gives the
// same bits.
#include <algorithm>
#include <cmath>

#include "engine/expr/exact.h"
#include "engine/expr/float_range.h"
#include "engine/expr/functions.h"
#include "engine/expr/host_function.h"
#include "engine/runtime/error.h"

namespace olap {
namespace {

Kernels::Binary<double> binary_kernel(OlapFunction function) {
  switch (function) {
    case OLAP_ADD:
      return kernels().add_floats;
    case OLAP_SUBTRACT:
      return kernels().subtract_floats;
    case OLAP_MULTIPLY:
      return kernels().multiply_floats;
    default:
      return kernels().divide_floats;
  }
}

void apply(OlapFunction function, OlapType type, const double* left, const double* right,
           uint32_t size, double* out) {
  binary_kernel(function)(left, right, size, out);
  if (type == OLAP_FLOAT32) {
    std::transform(out, out + size, out, [](double value) { return static_cast<float>(value); });
  }
}

void check(OlapFunction function, double left, double right, double result) {
  if (function == OLAP_DIVIDE && right == 0 && !std::isnan(left)) {
    throw_division_by_zero();
  }
  if (std::isinf(result) && !std::isinf(left) && !std::isinf(right)) {
    throw_float_overflow();
  }
  const bool scales =
      (function == OLAP_MULTIPLY && right != 0) || (function == OLAP_DIVIDE && !std::isinf(right));
  if (scales && result == 0 && left != 0) {
    throw Error(sqlstate::kOutOfRange, "value out of range: underflow");
  }
}

void check_rows(OlapFunction function, const Operands& in, const double* results) {
  const double* left = in.first.floats();
  const double* right = in.second.floats();
  auto* flags = in.allocate<uint8_t>();
  kernels().suspect_floats(left, right, results, in.size(), flags);
  const uint8_t* suspects = in.except(flags, in.nulls);
  if (in.any(suspects)) {
    for (const uint16_t row : in.positions(suspects)) {
      check(function, left[row], right[row], results[row]);
    }
  }
}

// Nothing if a result may be infinite or NaN.
std::optional<FloatRange> result_range(const FunctionCall& call) {
  const std::optional<FloatRange> left = FloatRange::of(call.shape(0));
  const std::optional<FloatRange> right = FloatRange::of(call.shape(1));
  if (!left || !right || (call.expr.function == OLAP_DIVIDE && right->contains(0))) {
    return std::nullopt;
  }
  const std::array lefts{left->min, left->min, left->max, left->max};
  const std::array rights{right->min, right->max, right->min, right->max};
  std::array<double, lefts.size()> corners{};
  apply(call.expr.function, call.expr.type, lefts.data(), rights.data(), corners.size(),
        corners.data());
  const auto [min, max] = std::ranges::minmax(corners);
  return FloatRange{min, max}.if_finite();
}

// For operands that are finite.
bool may_underflow(const FunctionCall& call) {
  const FloatRange left = FloatRange::of(call.shape(0)).value_or(FloatRange{});
  const FloatRange right = FloatRange::of(call.shape(1)).value_or(FloatRange{});
  if (call.expr.function == OLAP_MULTIPLY) {
    return left.least_magnitude() < 1 && right.least_magnitude() < 1;
  }
  return call.expr.function == OLAP_DIVIDE && right.magnitude() > 1;
}

NodePtr make_binary(const FunctionCall& call) {
  const OlapFunction function = call.expr.function;
  const OlapType type = call.expr.type;
  const std::optional<FloatRange> range = result_range(call);
  const bool can_fail = !range || may_underflow(call);
  return make_strict(float_shape(type, range), {.can_fail = can_fail},
                     {call.arguments[0], call.arguments[1]}, [=](const Operands& in) {
                       auto* out = in.allocate<double>();
                       apply(function, type, in.first.floats(), in.second.floats(), in.size(), out);
                       if (can_fail) {
                         check_rows(function, in, out);
                       }
                       return out;
                     });
}

void negate(const double* values, uint32_t size, double* out) {
  std::transform(values, values + size, out, [](double value) { return -value; });
}

void absolute(const double* values, uint32_t size, double* out) {
  std::transform(values, values + size, out, [](double value) { return std::fabs(value); });
}

Kernels::Unary<double> unary_kernel(OlapFunction function) {
  switch (function) {
    case OLAP_NEGATE:
      return negate;
    case OLAP_ABS:
      return absolute;
    case OLAP_FLOOR:
      return kernels().floor_floats;
    case OLAP_CEIL:
      return kernels().ceil_floats;
    case OLAP_ROUND:
      return kernels().round_floats;
    default:
      return kernels().truncate_floats;
  }
}

double from_library(OlapFunction function, double first, double second) {
  switch (function) {
    case OLAP_SQRT:
      return std::sqrt(first);
    case OLAP_EXP:
      return std::exp(first);
    case OLAP_LN:
      return std::log(first);
    case OLAP_LOG10:
      return std::log10(first);
    default:
      return std::pow(first, second);
  }
}

// PostgreSQL calls the same C library. It has rules of its own only where a result is not normal.
NodePtr make_library_call(const FunctionCall& call) {
  const OlapFunction function = call.expr.function;
  const auto host = std::make_shared<HostFunction>(call.expr, call.arguments);
  const auto compute = [=](const Operands& in) {
    const std::array arguments{in.first, function == OLAP_POWER ? in.second : in.first};
    const double* first = arguments[0].floats();
    const double* second = arguments[1].floats();
    const double* results = in.generate<double>(
        [=](uint32_t row) { return from_library(function, first[row], second[row]); });
    const uint8_t* special = in.generate<uint8_t>([=](uint32_t row) {
      return !std::isnormal(results[row]) || !std::isfinite(first[row] + second[row]);
    });
    return host->patch({results}, in.except(special, in.nulls), arguments.data(), in).values;
  };
  return make_strict(host->shape(), {.can_fail = true, .costly = function != OLAP_SQRT},
                     {call.arguments.begin(), call.arguments.end()}, compute);
}

}  // namespace

NodePtr make_float_function(const FunctionCall& call) {
  if (call.expr.function >= OLAP_SQRT) {
    return make_library_call(call);
  }
  if (call.expr.function <= OLAP_DIVIDE) {
    return make_binary(call);
  }
  const Kernels::Unary<double> kernel = unary_kernel(call.expr.function);
  std::optional<FloatRange> range = FloatRange::of(call.shape(0));
  if (range) {
    // Each function is monotonic on either side of zero.
    const std::array points{range->min, std::clamp(0.0, range->min, range->max), range->max};
    std::array<double, points.size()> results{};
    kernel(points.data(), points.size(), results.data());
    const auto [min, max] = std::ranges::minmax(results);
    range = {min, max};
  }
  return make_strict(float_shape(call.expr.type, range), {}, {call.arguments[0]},
                     [kernel](const Operands& in) { return in.map(kernel, in.first.floats()); });
}

}  // namespace olap
