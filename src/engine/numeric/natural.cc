#include "engine/numeric/natural.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "engine/runtime/job.h"

namespace olap {
namespace {

constexpr int kLimbDigits = 9;
constexpr uint32_t kBase = 1'000'000'000;
constexpr std::array<uint32_t, kLimbDigits> kPowers = {
    1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};

// Multiplying and dividing take quadratic time: most of a second for the largest numerics.
void checkpoint_if_long(size_t step) {
  constexpr size_t kStepsPerCheckpoint = 16;
  if (step % kStepsPerCheckpoint == kStepsPerCheckpoint - 1) {
    checkpoint();
  }
}

// Always adds a limb, which may be 0.
void multiply_by_limb(std::vector<uint32_t>& limbs, uint32_t factor) {
  uint64_t carry = 0;
  for (uint32_t& limb : limbs) {
    carry += uint64_t{limb} * factor;
    limb = carry % kBase;
    carry /= kBase;
  }
  limbs.push_back(carry);
}

// Returns the remainder.
uint32_t divide_by_limb(std::vector<uint32_t>& limbs, uint32_t divisor) {
  uint64_t rest = 0;
  for (size_t i = limbs.size(); i-- > 0;) {
    rest = rest * kBase + limbs[i];
    limbs[i] = rest / divisor;
    rest %= divisor;
  }
  return rest;
}

// Adds `factor` times `source` to as many limbs of `target`. Returns the carry.
uint32_t add_multiple(uint32_t* target, const std::vector<uint32_t>& source, uint32_t factor) {
  uint64_t carry = 0;
  for (size_t i = 0; i < source.size(); ++i) {
    carry += uint64_t{source[i]} * factor + target[i];
    target[i] = carry % kBase;
    carry /= kBase;
  }
  return carry;
}

// The reverse of add_multiple. Returns what is still owed.
uint32_t subtract_multiple(uint32_t* target, const std::vector<uint32_t>& source, uint32_t factor) {
  uint64_t owed = 0;
  for (size_t i = 0; i < source.size(); ++i) {
    owed += uint64_t{source[i]} * factor;
    const uint32_t low = owed % kBase;
    const bool borrows = target[i] < low;
    target[i] += (borrows ? kBase : 0) - low;
    owed = owed / kBase + (borrows ? 1 : 0);
  }
  return owed;
}

// A step of long division: `window` is one limb longer than `divisor`, whose top limb is at least
// half the base, so that a guess from the top limbs is at most 2 too large.
uint32_t take_quotient_limb(uint32_t* window, const std::vector<uint32_t>& divisor) {
  const size_t top = divisor.size();
  const uint64_t leading = uint64_t{window[top]} * kBase + window[top - 1];
  uint32_t guess = std::min<uint64_t>(leading / divisor.back(), kBase - 1);
  int64_t balance = int64_t{window[top]} - subtract_multiple(window, divisor, guess);
  for (; balance < 0; --guess) {
    balance += add_multiple(window, divisor, 1);
  }
  window[top] = 0;
  return guess;
}

}  // namespace

Natural::Natural(Limbs limbs) : limbs_(std::move(limbs)) {
  while (!limbs_.empty() && limbs_.back() == 0) {
    limbs_.pop_back();
  }
}

Natural::Natural(UInt128 value) {
  constexpr size_t kMostLimbs = 5;
  limbs_.reserve(kMostLimbs);
  for (; value != 0; value /= kBase) {
    limbs_.push_back(static_cast<uint32_t>(value % kBase));
  }
}

Natural Natural::from_digits(std::string_view digits) {
  Limbs limbs((digits.size() + kLimbDigits - 1) / kLimbDigits);
  for (size_t i = 0; i < digits.size(); ++i) {
    uint32_t& limb = limbs[(digits.size() - 1 - i) / kLimbDigits];
    limb = limb * 10 + (digits[i] - '0');
  }
  return Natural(std::move(limbs));
}

int Natural::digit_count() const {
  if (is_zero()) {
    return 0;
  }
  const auto in_top = std::ranges::upper_bound(kPowers, limbs_.back()) - kPowers.begin();
  return static_cast<int>((limbs_.size() - 1) * kLimbDigits + in_top);
}

int Natural::digit(int position) const {
  if (position < 0 || static_cast<size_t>(position / kLimbDigits) >= limbs_.size()) {
    return 0;
  }
  return static_cast<int>(limbs_[position / kLimbDigits] / kPowers[position % kLimbDigits] % 10);
}

std::string Natural::to_digits() const {
  std::string digits(digit_count(), '0');
  for (size_t i = 0; i < limbs_.size(); ++i) {
    size_t end = digits.size() - i * kLimbDigits;
    for (uint32_t limb = limbs_[i]; limb != 0; limb /= 10) {
      digits[--end] = static_cast<char>('0' + limb % 10);
    }
  }
  return digits;
}

std::optional<uint64_t> Natural::to_uint64() const {
  UInt128 value = 0;
  for (size_t i = limbs_.size(); i-- > 0;) {
    value = value * kBase + limbs_[i];
    if (value > std::numeric_limits<uint64_t>::max()) {
      return std::nullopt;
    }
  }
  return static_cast<uint64_t>(value);
}

Natural Natural::shifted(int exponent) const {
  if (exponent == 0 || is_zero()) {
    return *this;
  }
  const size_t whole_limbs = std::abs(exponent) / kLimbDigits;
  const uint32_t factor = kPowers[std::abs(exponent) % kLimbDigits];
  Limbs limbs;
  if (exponent > 0) {
    limbs.reserve(whole_limbs + limbs_.size() + 1);
    limbs.resize(whole_limbs);
    limbs.insert(limbs.end(), limbs_.begin(), limbs_.end());
    multiply_by_limb(limbs, factor);
  } else if (whole_limbs < limbs_.size()) {
    limbs.assign(limbs_.begin() + static_cast<ptrdiff_t>(whole_limbs), limbs_.end());
    divide_by_limb(limbs, factor);
  }
  return Natural(std::move(limbs));
}

// Newton's iteration falls towards the root from any start above it.
Natural Natural::square_root() const {
  if (is_zero()) {
    return {};
  }
  constexpr int kLeadingDigits = 18;
  const int dropped_pairs = std::max(digit_count() - kLeadingDigits + 1, 0) / 2;
  const auto leading = static_cast<double>(shifted(-2 * dropped_pairs).to_uint64().value_or(0));
  Natural root = Natural(static_cast<uint64_t>(std::sqrt(leading)) + 2).shifted(dropped_pairs);
  while (true) {
    Limbs sum = (root + divide(root).quotient).limbs_;
    divide_by_limb(sum, 2);
    Natural next(std::move(sum));
    if (compare(next, root) >= 0) {
      return root;
    }
    root = std::move(next);
  }
}

Natural::Division Natural::divide(const Natural& divisor) const {
  if (compare(*this, divisor) < 0) {
    return {Natural(), *this};
  }
  Limbs rest = limbs_;
  if (divisor.limbs_.size() == 1) {
    const uint32_t remainder = divide_by_limb(rest, divisor.limbs_[0]);
    return {Natural(std::move(rest)), Natural(remainder)};
  }
  const uint32_t factor = kBase / (divisor.limbs_.back() + 1);
  Limbs raised = divisor.limbs_;
  multiply_by_limb(raised, factor);
  raised.pop_back();
  multiply_by_limb(rest, factor);
  Limbs quotient(rest.size() - raised.size());
  for (size_t i = quotient.size(); i-- > 0;) {
    checkpoint_if_long(i);
    quotient[i] = take_quotient_limb(&rest[i], raised);
  }
  divide_by_limb(rest, factor);
  return {Natural(std::move(quotient)), Natural(std::move(rest))};
}

Natural operator+(const Natural& left, const Natural& right) {
  Natural::Limbs sum(std::max(left.limbs_.size(), right.limbs_.size()) + 1);
  std::ranges::copy(left.limbs_, sum.begin());
  if (add_multiple(sum.data(), right.limbs_, 1) != 0) {
    size_t i = right.limbs_.size();
    for (; sum[i] == kBase - 1; ++i) {
      sum[i] = 0;
    }
    ++sum[i];
  }
  return Natural(std::move(sum));
}

Natural operator-(const Natural& left, const Natural& right) {
  Natural::Limbs difference = left.limbs_;
  if (subtract_multiple(difference.data(), right.limbs_, 1) != 0) {
    size_t i = right.limbs_.size();
    for (; difference[i] == 0; ++i) {
      difference[i] = kBase - 1;
    }
    --difference[i];
  }
  return Natural(std::move(difference));
}

Natural operator*(const Natural& left, const Natural& right) {
  Natural::Limbs product(left.limbs_.size() + right.limbs_.size());
  for (size_t i = 0; i < left.limbs_.size(); ++i) {
    checkpoint_if_long(i);
    product[i + right.limbs_.size()] = add_multiple(&product[i], right.limbs_, left.limbs_[i]);
  }
  return Natural(std::move(product));
}

int compare(const Natural& left, const Natural& right) {
  if (left.limbs_.size() != right.limbs_.size()) {
    return left.limbs_.size() < right.limbs_.size() ? -1 : 1;
  }
  for (size_t i = left.limbs_.size(); i-- > 0;) {
    if (left.limbs_[i] != right.limbs_[i]) {
      return left.limbs_[i] < right.limbs_[i] ? -1 : 1;
    }
  }
  return 0;
}

}  // namespace olap
