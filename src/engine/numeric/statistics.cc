#include "engine/numeric/statistics.h"

#include <algorithm>

#include "engine/numeric/division_scale.h"

namespace olap {
namespace {

LeadingGroup leading_group(UInt128 magnitude, int scale) {
  const Digits digits(magnitude);
  const std::string_view text = digits.text();
  return LeadingGroup::of(static_cast<int>(text.size()), scale,
                          [text](int position) { return text[text.size() - 1 - position] - '0'; });
}

// dividend * 10^exponent / divisor, rounded. The result must fit; the product need not.
UInt128 divide_shifted(UInt128 dividend, int exponent, uint64_t divisor) {
  constexpr int kStepDigits = 19;
  UInt128 quotient = dividend / divisor;
  auto rest = static_cast<uint64_t>(dividend - quotient * divisor);
  for (; exponent > 0; exponent -= kStepDigits) {
    uint64_t factor = 1;
    for (int i = std::min(exponent, kStepDigits); i > 0; --i) {
      factor *= 10;
    }
    const UInt128 raised = UInt128{rest} * factor;
    const auto part = static_cast<uint64_t>(raised / divisor);
    rest = static_cast<uint64_t>(raised) - part * divisor;
    quotient = quotient * factor + part;
  }
  return quotient + (rest >= divisor - rest ? 1 : 0);
}

}  // namespace

Decimal average(const Decimal& sum, int64_t count) {
  return sum / Decimal(count);
}

size_t average(Int128 sum, int scale, int64_t count, char* out) {
  const UInt128 magnitude = magnitude_of(sum);
  const int result_scale =
      division_scale(leading_group(magnitude, scale), leading_group(count, 0), scale);
  // The scale is raised only until the quotient has some 24 digits.
  const Digits digits(divide_shifted(magnitude, result_scale - scale, count));
  return write_numeric_digits(digits.text(), sum < 0, result_scale, out);
}

std::optional<Decimal> variance(int64_t count, const Decimal& sum, const Decimal& sum_of_squares,
                                bool sample, bool take_root) {
  const int64_t degrees_of_freedom = sample ? count - 1 : count;
  if (degrees_of_freedom <= 0) {
    return std::nullopt;
  }
  if (!sum.is_finite() || !sum_of_squares.is_finite()) {
    return Decimal::nan();
  }
  const Decimal spread = (Decimal(count) * sum_of_squares).round(2 * sum.scale()) - sum * sum;
  if (spread.is_zero() || spread.is_negative()) {
    return Decimal();
  }
  const Decimal result = spread / Decimal(Int128{count} * degrees_of_freedom);
  return take_root ? result.square_root() : result;
}

}  // namespace olap
