#include "engine/decode/number_text.h"

#include <algorithm>
#include <charconv>

namespace olap {
namespace {

// Above the digits that a message can hold, so clamping never makes a number fit.
constexpr int kExponentLimit = 100'000'000;
constexpr Int128 kScaledLimit = Int128{1'000'000'000'000'000} * 1'000'000'000'000'000;

bool take(std::string_view& text, char c) {
  const bool found = text.starts_with(c);
  text.remove_prefix(found ? 1 : 0);
  return found;
}

std::string_view take_digits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && is_digit(text[count])) {
    ++count;
  }
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

bool take_exponent(std::string_view& text, int& exponent) {
  const bool negative = !take(text, '+') && take(text, '-');
  const std::string_view digits = take_digits(text);
  for (const char digit : digits) {
    exponent = std::min(exponent * 10 + (digit - '0'), kExponentLimit);
  }
  exponent = negative ? -exponent : exponent;
  return !digits.empty();
}

}  // namespace

std::optional<NumberText> NumberText::parse(std::string_view text) {
  NumberText number;
  number.negative = take(text, '-');
  number.whole = take_digits(text);
  if (number.whole.empty() || (number.whole.size() > 1 && number.whole[0] == '0')) {
    return std::nullopt;
  }
  if (take(text, '.')) {
    number.fraction = take_digits(text);
    if (number.fraction.empty()) {
      return std::nullopt;
    }
  }
  if ((take(text, 'e') || take(text, 'E')) && !take_exponent(text, number.exponent)) {
    return std::nullopt;
  }
  return text.empty() ? std::optional(number) : std::nullopt;
}

std::optional<int64_t> parse_integer(std::string_view text) {
  int64_t value = 0;
  return read_whole(text, value) ? std::optional(value) : std::nullopt;
}

std::optional<Scaled> scale_number(const NumberText& number, int scale) {
  // The digits that lie before the point once the number is scaled.
  int64_t wanted = static_cast<int64_t>(number.whole.size()) + number.exponent + scale;
  Scaled scaled{0, true};
  for (const std::string_view digits : {number.whole, number.fraction}) {
    for (const char digit : digits) {
      if (wanted > 0) {
        scaled.value = scaled.value * 10 + (digit - '0');
      } else {
        scaled.value += wanted == 0 && digit >= '5' ? 1 : 0;
        scaled.exact = scaled.exact && digit == '0';
      }
      if (scaled.value >= kScaledLimit) {
        return std::nullopt;
      }
      --wanted;
    }
  }
  for (; wanted > 0 && scaled.value != 0; --wanted) {
    scaled.value *= 10;
    if (scaled.value >= kScaledLimit) {
      return std::nullopt;
    }
  }
  scaled.value = number.negative ? -scaled.value : scaled.value;
  return scaled;
}

}  // namespace olap
