// Numbers as JSON spells them, read exactly.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/numeric/natural.h"

namespace olap {

inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

struct NumberText {
  bool negative = false;
  std::string_view whole;     // the digits before the point
  std::string_view fraction;  // and after it
  int exponent = 0;           // clamped far beyond any value that fits

  // Nothing unless all of the text is a JSON number.
  static std::optional<NumberText> parse(std::string_view text);
};

// Nothing unless all of the text is a whole number that fits.
std::optional<int64_t> parse_integer(std::string_view text);

struct Scaled {
  Int128 value;  // halves are rounded away from zero
  bool exact;
};

// The number times 10^scale. Nothing if that has more than 30 digits.
std::optional<Scaled> scale_number(const NumberText& number, int scale);

// False unless all of the text is one number that fits.
template <typename T>
bool read_whole(std::string_view text, T& value) {
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  return result.ec == std::errc() && result.ptr == end;
}

}  // namespace olap
