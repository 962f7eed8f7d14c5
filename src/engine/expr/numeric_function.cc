// Arithmetic on numerics of any size, a row at a time.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>

#include "engine/expr/functions.h"
#include "engine/numeric/decimal.h"
#include "engine/numeric/statistics.h"
#include "engine/runtime/job.h"

namespace olap {
namespace {

// PostgreSQL's versions differ in how they cap more digits than this.
constexpr int64_t kMaxRoundingDigits = 1000;

Decimal apply_unary(OlapFunction function, const Decimal& operand, int digits) {
  switch (function) {
    case OLAP_NEGATE:
      return -operand;
    case OLAP_ABS:
      return operand.abs();
    case OLAP_FLOOR:
      return operand.floor();
    case OLAP_CEIL:
      return operand.ceil();
    case OLAP_ROUND:
      return operand.round(digits);
    default:
      return operand.truncate(digits);
  }
}

Decimal apply_binary(OlapFunction function, const Decimal& left, const Decimal& right) {
  switch (function) {
    case OLAP_ADD:
      return left + right;
    case OLAP_SUBTRACT:
      return left - right;
    case OLAP_MULTIPLY:
      return left * right;
    case OLAP_DIVIDE:
      return left / right;
    default:
      return left % right;
  }
}

// Of two OLAP_VALUE_DECIMALs, without allocation. The text's size, or 0 if it cannot be done so.
size_t apply_narrow(OlapFunction function, const OlapValue& left, const OlapValue& right,
                    char* out) {
  const int scale = std::max(left.scale, right.scale);
  const Int128 first = Int128{left.integer} * power_of_ten(scale - left.scale);
  const Int128 second = Int128{right.integer} * power_of_ten(scale - right.scale);
  switch (function) {
    case OLAP_ADD:
      return write_numeric_text(first + second, scale, out);
    case OLAP_SUBTRACT:
      return write_numeric_text(first - second, scale, out);
    case OLAP_MULTIPLY:
      return write_numeric_text(Int128{left.integer} * right.integer, left.scale + right.scale,
                                out);
    case OLAP_DIVIDE:
      return right.scale == 0 && right.integer > 0
                 ? average(left.integer, left.scale, right.integer, out)
                 : 0;
    default:
      return second == 0 ? 0 : write_numeric_text(first % second, scale, out);
  }
}

std::string_view binary_text(OlapFunction function, const OlapValue& left, const OlapValue& right,
                             Arena& arena) {
  if (left.kind == OLAP_VALUE_DECIMAL && right.kind == OLAP_VALUE_DECIMAL) {
    std::array<char, std::max(kMaxAverageText, kMaxScaledText)> text;
    if (const size_t size = apply_narrow(function, left, right, text.data()); size > 0) {
      return arena.copy({text.data(), size});
    }
  }
  return arena.copy(apply_binary(function, Decimal::of(left), Decimal::of(right)).to_string());
}

// The text that compute(row) gives for each row that is not NULL.
template <typename Compute>
const void* texts(const Operands& in, Compute compute) {
  return in.generate<std::string_view>([&](uint32_t row) {
    checkpoint();
    return in.nulls != nullptr && in.nulls[row] != 0 ? "" : compute(row);
  });
}

NodePtr make_binary(const FunctionCall& call) {
  const OlapFunction function = call.expr.function;
  const Shape left = call.shape(0);
  const Shape right = call.shape(1);
  const bool divides = function == OLAP_DIVIDE || function == OLAP_MODULO;
  const bool may_be_zero = right.range.min <= kDisplayScaleMask && right.range.max >= 0 &&
                           (right.form != Form::kDecimal || right.range.min <= 0);
  const bool can_fail =
      left.form == Form::kBytes || right.form == Form::kBytes || (divides && may_be_zero);
  return make_strict(widest_shape(OLAP_NUMERIC), {can_fail, true},
                     {call.arguments[0], call.arguments[1]}, [=](const Operands& in) {
                       const OlapValue* lefts = in.tuples(&in.first, {&left, 1});
                       const OlapValue* rights = in.tuples(&in.second, {&right, 1});
                       return texts(in, [&](uint32_t row) {
                         return binary_text(function, lefts[row], rights[row], in.arena());
                       });
                     });
}

}  // namespace

NodePtr make_numeric_function(const FunctionCall& call) {
  const OlapFunction function = call.expr.function;
  if (function <= OLAP_MODULO) {
    return make_binary(call);
  }
  const int64_t digits = call.arguments.size() > 1 ? call.constant(1).integer : 0;
  if (function == OLAP_FIT || std::abs(digits) > kMaxRoundingDigits) {
    return nullptr;
  }
  const Shape shape = call.shape(0);
  return make_strict(widest_shape(OLAP_NUMERIC), {shape.form == Form::kBytes, true},
                     {call.arguments[0]}, [=](const Operands& in) {
                       const OlapValue* values = in.tuples(&in.first, {&shape, 1});
                       return texts(in, [&](uint32_t row) {
                         const Decimal result = apply_unary(function, Decimal::of(values[row]),
                                                            static_cast<int>(digits));
                         return in.arena().copy(result.to_string());
                       });
                     });
}

}  // namespace olap
