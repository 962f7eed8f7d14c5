// An exact PostgreSQL numeric of any size, with PostgreSQL's result scales, rounding and errors.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/abi/value.h"
#include "engine/numeric/natural.h"
#include "engine/numeric/numeric_text.h"

namespace olap {

class Decimal {
 public:
  Decimal() = default;  // 0
  // unscaled / 10^scale, for a scale that is not negative.
  explicit Decimal(Int128 unscaled, int scale = 0);
  // From text as PostgreSQL prints it. Any other text is corrupt data, and throws.
  static Decimal parse(std::string_view text);
  // Of a numeric or an integer that is not NULL.
  static Decimal of(const OlapValue& value) {
    return value.kind == OLAP_VALUE_BYTES
               ? parse({value.data, value.size})
               : Decimal(value.integer, value.kind == OLAP_VALUE_DECIMAL ? value.scale : 0);
  }
  static Decimal nan();
  static Decimal infinity(bool negative);

  [[nodiscard]] bool is_nan() const { return kind_ == Kind::kNan; }
  [[nodiscard]] bool is_infinite() const { return kind_ == Kind::kInfinite; }
  [[nodiscard]] bool is_finite() const { return kind_ == Kind::kFinite; }
  [[nodiscard]] bool is_zero() const { return is_finite() && magnitude_.is_zero(); }
  [[nodiscard]] bool is_negative() const { return negative_; }
  // Digits displayed after the point; 0 unless finite.
  [[nodiscard]] int scale() const { return scale_; }

  [[nodiscard]] std::string to_string() const;
  // If it is finite, its digits fit an int64 and its scale is at most OLAP_MAX_DECIMAL_SCALE.
  [[nodiscard]] std::optional<ScaledInteger> to_scaled() const;
  // The nearest double. Throws, as the cast does, if that overflows or underflows to zero.
  [[nodiscard]] double to_double() const;

  // To `scale` digits after the point, or to tens, hundreds... if negative. Halves round away
  // from zero.
  [[nodiscard]] Decimal round(int scale = 0) const;
  [[nodiscard]] Decimal truncate(int scale = 0) const;
  [[nodiscard]] Decimal floor(int scale = 0) const;
  [[nodiscard]] Decimal ceil(int scale = 0) const;
  [[nodiscard]] Decimal abs() const;

  Decimal operator-() const;
  friend Decimal operator+(const Decimal& left, const Decimal& right);
  friend Decimal operator-(const Decimal& left, const Decimal& right);
  friend Decimal operator*(const Decimal& left, const Decimal& right);
  friend Decimal operator/(const Decimal& left, const Decimal& right);
  friend Decimal operator%(const Decimal& left, const Decimal& right);
  Decimal& operator+=(const Decimal& other) { return *this = *this + other; }

  // Negative, 0 or positive. 1.0 equals 1.00, and NaN equals NaN and is above everything else.
  friend int compare(const Decimal& left, const Decimal& right);
  friend bool operator==(const Decimal& left, const Decimal& right) {
    return compare(left, right) == 0;
  }
  friend std::weak_ordering operator<=>(const Decimal& left, const Decimal& right) {
    return compare(left, right) <=> 0;
  }

  // Of a finite number that is not negative, rounded to the number's own scale.
  [[nodiscard]] Decimal square_root() const;

 private:
  enum class Kind : uint8_t { kFinite, kInfinite, kNan };
  enum class Rounding : uint8_t { kNearest, kTowardsZero, kAwayFromZero };

  Decimal(Natural magnitude, bool negative, int scale);
  [[nodiscard]] Decimal rescale(int scale, Rounding rounding) const;
  [[nodiscard]] Natural magnitude_at(int scale) const;

  Natural magnitude_;  // the absolute value times 10^scale_
  int scale_ = 0;
  bool negative_ = false;  // never for 0 or NaN
  Kind kind_ = Kind::kFinite;
};

}  // namespace olap
