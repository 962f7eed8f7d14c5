// The scale of a quotient, which PostgreSQL derives from its own digits in base 10,000.
#pragma once

#include <algorithm>

namespace olap {

// A number's first base-10,000 digit that is not 0, and the power of 10,000 that it counts.
struct LeadingGroup {
  static constexpr int kDigits = 4;

  int weight = 0;
  int value = 0;  // both are 0 for zero

  // For an integer of `digit_count` decimal digits over 10^scale. `digit(i)` is the integer's
  // digit that counts 10^i, for i from 0 to below `digit_count`.
  template <typename Digit>
  static LeadingGroup of(int digit_count, int scale, Digit digit) {
    LeadingGroup group;
    if (digit_count > 0) {
      group.weight = (digit_count - 1 - scale) >> 2;  // rounds down, unlike a division
      for (int i = digit_count - 1; i >= group.weight * kDigits + scale; --i) {
        group.value = group.value * 10 + (i >= 0 ? digit(i) : 0);
      }
    }
    return group;
  }
};

// At least 16 significant digits, and no fewer decimals than `operand_scale`, the larger of the
// two.
inline int division_scale(LeadingGroup dividend, LeadingGroup divisor, int operand_scale) {
  constexpr int kSignificantDigits = 16;
  constexpr int kMaxScale = 1000;
  const int weight = dividend.weight - divisor.weight - (dividend.value <= divisor.value ? 1 : 0);
  const int scale = kSignificantDigits - weight * LeadingGroup::kDigits;
  return std::min(std::max(scale, operand_scale), kMaxScale);
}

}  // namespace olap
