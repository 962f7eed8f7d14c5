#include "engine/numeric/decimal.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "engine/numeric/division_scale.h"
#include "engine/runtime/error.h"

namespace olap {
namespace {

// The limits of PostgreSQL's storage format.
constexpr int kMaxWholeDigits = 131072;
constexpr int kMaxScale = 16383;

bool all_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

LeadingGroup leading_group(const Natural& magnitude, int scale) {
  return LeadingGroup::of(magnitude.digit_count(), scale,
                          [&](int position) { return magnitude.digit(position); });
}

// Drops `count` digits; half a unit or more rounds up.
Natural round_off(const Natural& number, int count) {
  const Natural kept = number.shifted(-count);
  return number.digit(count - 1) >= 5 ? kept + Natural(1) : kept;
}

}  // namespace

Decimal::Decimal(Int128 unscaled, int scale)
    : magnitude_(magnitude_of(unscaled)), scale_(scale), negative_(unscaled < 0) {}

Decimal::Decimal(Natural magnitude, bool negative, int scale)
    : magnitude_(std::move(magnitude)),
      scale_(scale),
      negative_(negative && !magnitude_.is_zero()) {
  if (magnitude_.digit_count() - scale_ > kMaxWholeDigits) {
    throw Error(sqlstate::kOutOfRange, "value overflows numeric format");
  }
}

Decimal Decimal::parse(std::string_view text) {
  if (text == "NaN") {
    return nan();
  }
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  if (text == "Infinity") {
    return infinity(negative);
  }
  const size_t point = text.find('.');
  const bool has_point = point != std::string_view::npos;
  const std::string_view whole = text.substr(0, point);
  const std::string_view fraction = has_point ? text.substr(point + 1) : std::string_view();
  if (!all_digits(whole) || (has_point && !all_digits(fraction)) ||
      whole.size() > kMaxWholeDigits || fraction.size() > kMaxScale) {
    throw Error(sqlstate::kDataCorrupted, "a stored numeric value is malformed");
  }
  return {Natural::from_digits(std::string(whole).append(fraction)), negative,
          static_cast<int>(fraction.size())};
}

Decimal Decimal::nan() {
  Decimal result;
  result.kind_ = Kind::kNan;
  return result;
}

Decimal Decimal::infinity(bool negative) {
  Decimal result;
  result.kind_ = Kind::kInfinite;
  result.negative_ = negative;
  return result;
}

std::string Decimal::to_string() const {
  if (is_nan()) {
    return "NaN";
  }
  if (is_infinite()) {
    return negative_ ? "-Infinity" : "Infinity";
  }
  const std::string digits = magnitude_.to_digits();
  std::string text(std::max<size_t>(digits.size(), scale_) + 3, '\0');
  text.resize(write_numeric_digits(digits, negative_, scale_, text.data()));
  return text;
}

std::optional<ScaledInteger> Decimal::to_scaled() const {
  const std::optional<uint64_t> magnitude = magnitude_.to_uint64();
  return is_finite() && magnitude ? fit_scaled(*magnitude, negative_, scale_) : std::nullopt;
}

double Decimal::to_double() const {
  const std::string text = to_string();
  double value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
    throw Error(sqlstate::kOutOfRange, '"' + text + "\" is out of range for type double precision");
  }
  return value;
}

Natural Decimal::magnitude_at(int scale) const {
  return magnitude_.shifted(scale - scale_);
}

Decimal Decimal::rescale(int scale, Rounding rounding) const {
  if (!is_finite()) {
    return *this;
  }
  scale = std::clamp(scale, -kMaxWholeDigits - 1, kMaxScale);
  const int dropped = scale_ - scale;
  Natural kept =
      rounding == Rounding::kNearest ? round_off(magnitude_, dropped) : magnitude_at(scale);
  if (rounding == Rounding::kAwayFromZero && compare(kept.shifted(dropped), magnitude_) != 0) {
    kept = kept + Natural(1);
  }
  return {scale < 0 ? kept.shifted(-scale) : std::move(kept), negative_, std::max(scale, 0)};
}

Decimal Decimal::round(int scale) const {
  return rescale(scale, Rounding::kNearest);
}

Decimal Decimal::truncate(int scale) const {
  return rescale(scale, Rounding::kTowardsZero);
}

Decimal Decimal::floor(int scale) const {
  return rescale(scale, negative_ ? Rounding::kAwayFromZero : Rounding::kTowardsZero);
}

Decimal Decimal::ceil(int scale) const {
  return rescale(scale, negative_ ? Rounding::kTowardsZero : Rounding::kAwayFromZero);
}

Decimal Decimal::abs() const {
  return negative_ ? -*this : *this;
}

Decimal Decimal::square_root() const {
  return {round_off(magnitude_.shifted(scale_ + 2).square_root(), 1), false, scale_};
}

Decimal Decimal::operator-() const {
  Decimal result = *this;
  result.negative_ = !negative_ && !is_nan() && !is_zero();
  return result;
}

Decimal operator+(const Decimal& left, const Decimal& right) {
  const bool same_sign = left.negative_ == right.negative_;
  if (left.is_nan() || right.is_nan() ||
      (left.is_infinite() && right.is_infinite() && !same_sign)) {
    return Decimal::nan();
  }
  if (left.is_infinite() || right.is_infinite()) {
    return left.is_infinite() ? left : right;
  }
  const int scale = std::max(left.scale_, right.scale_);
  const Natural first = left.magnitude_at(scale);
  const Natural second = right.magnitude_at(scale);
  if (same_sign) {
    return {first + second, left.negative_, scale};
  }
  return compare(first, second) >= 0 ? Decimal(first - second, left.negative_, scale)
                                     : Decimal(second - first, right.negative_, scale);
}

Decimal operator-(const Decimal& left, const Decimal& right) {
  return left + -right;
}

Decimal operator*(const Decimal& left, const Decimal& right) {
  const bool negative = left.negative_ != right.negative_;
  if (!left.is_finite() || !right.is_finite()) {
    const bool undefined = left.is_nan() || right.is_nan() || left.is_zero() || right.is_zero();
    return undefined ? Decimal::nan() : Decimal::infinity(negative);
  }
  const int scale = left.scale_ + right.scale_;
  Natural product = left.magnitude_ * right.magnitude_;
  if (scale > kMaxScale) {
    return {round_off(product, scale - kMaxScale), negative, kMaxScale};
  }
  return {std::move(product), negative, scale};
}

Decimal operator/(const Decimal& left, const Decimal& right) {
  if (left.is_nan() || right.is_nan()) {
    return Decimal::nan();
  }
  if (right.is_infinite()) {
    return left.is_infinite() ? Decimal::nan() : Decimal();
  }
  if (right.is_zero()) {
    throw_division_by_zero();
  }
  const bool negative = left.negative_ != right.negative_;
  if (left.is_infinite()) {
    return Decimal::infinity(negative);
  }
  const int scale = division_scale(leading_group(left.magnitude_, left.scale_),
                                   leading_group(right.magnitude_, right.scale_),
                                   std::max(left.scale_, right.scale_));
  const Natural dividend = left.magnitude_at(scale + 1 + right.scale_);
  return {round_off(dividend.divide(right.magnitude_).quotient, 1), negative, scale};
}

Decimal operator%(const Decimal& left, const Decimal& right) {
  if (left.is_nan() || right.is_nan()) {
    return Decimal::nan();
  }
  if (right.is_zero()) {
    throw_division_by_zero();
  }
  if (left.is_infinite() || right.is_infinite()) {
    return left.is_infinite() ? Decimal::nan() : left;
  }
  const int scale = std::max(left.scale_, right.scale_);
  return {left.magnitude_at(scale).divide(right.magnitude_at(scale)).remainder, left.negative_,
          scale};
}

int compare(const Decimal& left, const Decimal& right) {
  const auto rank = [](const Decimal& number) {
    const int size = 1 + static_cast<int>(number.kind_);
    return number.negative_ ? -size : size;
  };
  if (rank(left) != rank(right)) {
    return rank(left) - rank(right);
  }
  const int scale = std::max(left.scale_, right.scale_);
  const int order = compare(left.magnitude_at(scale), right.magnitude_at(scale));
  return left.negative_ ? -order : order;
}

}  // namespace olap
