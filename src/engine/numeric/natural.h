// Unsigned integers of any size, in a decimal base: the arithmetic under Decimal.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace olap {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

inline UInt128 magnitude_of(Int128 value) {
  return value < 0 ? -static_cast<UInt128>(value) : static_cast<UInt128>(value);
}

class Natural {
 public:
  struct Division;

  Natural() = default;  // 0
  explicit Natural(UInt128 value);
  // `digits` holds only the characters 0 to 9.
  static Natural from_digits(std::string_view digits);

  [[nodiscard]] bool is_zero() const { return limbs_.empty(); }
  // 0 for zero.
  [[nodiscard]] int digit_count() const;
  // The digit that counts 10^position; 0 for a position outside the number.
  [[nodiscard]] int digit(int position) const;
  // Empty for zero.
  [[nodiscard]] std::string to_digits() const;
  [[nodiscard]] std::optional<uint64_t> to_uint64() const;

  // Times 10^exponent, rounded down if that is negative.
  [[nodiscard]] Natural shifted(int exponent) const;
  // Rounded down.
  [[nodiscard]] Natural square_root() const;
  // `divisor` is not zero.
  [[nodiscard]] Division divide(const Natural& divisor) const;

  friend Natural operator+(const Natural& left, const Natural& right);
  // `right` is not greater than `left`.
  friend Natural operator-(const Natural& left, const Natural& right);
  friend Natural operator*(const Natural& left, const Natural& right);
  friend int compare(const Natural& left, const Natural& right);

 private:
  using Limbs = std::vector<uint32_t>;
  explicit Natural(Limbs limbs);

  Limbs limbs_;  // in base 10^9, the least significant first; the last is not 0
};

struct Natural::Division {
  Natural quotient;
  Natural remainder;
};

}  // namespace olap
