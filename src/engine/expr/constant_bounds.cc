#include "engine/expr/constant_bounds.h"

#include <algorithm>
#include <limits>

#include "engine/numeric/decimal.h"

namespace olap {
namespace {

constexpr int64_t kLeast = std::numeric_limits<int64_t>::min();
constexpr int64_t kGreatest = std::numeric_limits<int64_t>::max();

// Among the multiples of 10^-scale.
EqualRun equal_multiples(const OlapValue& constant, int scale) {
  if (constant.kind == OLAP_VALUE_DECIMAL && constant.scale <= scale) {
    const Int128 word = Int128{constant.integer} * power_of_ten(scale - constant.scale);
    return {word, word};
  }
  const Decimal number = Decimal::of(constant);
  const auto word = [&number](const Decimal& rounded) -> Int128 {
    if (const std::optional<ScaledInteger> scaled = rounded.to_scaled()) {
      return scaled->unscaled;
    }
    return (number.is_negative() ? -1 : 1) * (Int128{1} << 64);
  };
  return {word(number.ceil(scale)), word(number.floor(scale))};
}

}  // namespace

WordRange EqualRun::range(OlapComparison comparison) const {
  Int128 min = first;
  Int128 max = last;
  if (comparison == OLAP_LESS || comparison == OLAP_LESS_EQUAL) {
    min = kLeast;
    max = comparison == OLAP_LESS ? first - 1 : last;
  } else if (comparison == OLAP_GREATER || comparison == OLAP_GREATER_EQUAL) {
    min = comparison == OLAP_GREATER ? last + 1 : first;
    max = kGreatest;
  }
  min = std::max<Int128>(min, kLeast);
  max = std::min<Int128>(max, kGreatest);
  return min > max ? kNoWords : WordRange{static_cast<int64_t>(min), static_cast<int64_t>(max)};
}

EqualRun equal_words(const Shape& shape, const OlapValue& constant) {
  switch (shape.form) {
    case Form::kFloat: {
      const int64_t word = float_to_word(constant.real);
      return constant.real == 0 ? EqualRun{float_to_word(-0.0), 0} : EqualRun{word, word};
    }
    case Form::kDecimal:
      return equal_multiples(constant, shape.scale);
    case Form::kMixedDecimal: {
      const EqualRun run = equal_multiples(constant, shape.scale);
      const auto word = [](Int128 scaled) {
        return std::clamp<Int128>(scaled, kLeast, kGreatest) * (kDisplayScaleMask + 1);
      };
      return {word(run.first), word(run.last) + kDisplayScaleMask};
    }
    default:
      return {constant.integer, constant.integer};
  }
}

EqualRun equal_codes(const CodeBook& book, const OlapValue& constant) {
  if (book.kind == CodeBook::Kind::kBytes) {
    const uint64_t code = book.lower_bound(bytes_of(constant));
    const bool found = code <= book.max_code && book.bytes(code) == bytes_of(constant);
    return {code, found ? code : code - 1};
  }
  const auto first_code = [&book](Int128 word) -> Int128 {
    return word > kGreatest
               ? book.max_code + 1
               : book.lower_bound(static_cast<int64_t>(std::max<Int128>(word, kLeast)));
  };
  const EqualRun words = equal_words(book.shape, constant);
  return {first_code(words.first), first_code(words.last + 1) - 1};
}

}  // namespace olap
