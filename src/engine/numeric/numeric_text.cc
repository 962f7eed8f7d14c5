#include "engine/numeric/numeric_text.h"

#include <algorithm>
#include <limits>

#include "engine/abi/value.h"

namespace olap {
namespace {

enum class Rank : int8_t { kMinusInfinity, kNegative, kNotNegative, kInfinity, kNan };

Rank rank_of(std::string_view text) {
  if (text.starts_with('-')) {
    return text.starts_with("-I") ? Rank::kMinusInfinity : Rank::kNegative;
  }
  if (text.starts_with('I')) {
    return Rank::kInfinity;
  }
  return text.starts_with('N') ? Rank::kNan : Rank::kNotNegative;
}

size_t whole_size(std::string_view text) {
  return std::min(text.find('.'), text.size());
}

}  // namespace

int compare_numeric_text(std::string_view left, std::string_view right) {
  const Rank rank = rank_of(left);
  if (rank != rank_of(right)) {
    return rank < rank_of(right) ? -1 : 1;
  }
  if (rank == Rank::kNegative) {
    std::swap(left, right);
  }
  // There are no leading zeros, so the longer whole part is the greater.
  const size_t left_size = whole_size(left);
  const size_t right_size = whole_size(right);
  if (left_size != right_size) {
    return left_size < right_size ? -1 : 1;
  }
  return canonical_numeric_text(left).compare(canonical_numeric_text(right));
}

std::string_view canonical_numeric_text(std::string_view text) {
  const size_t point = text.find('.');
  if (point == std::string_view::npos) {
    return text;
  }
  const size_t last = text.find_last_not_of('0');
  return text.substr(0, last == point ? point : last + 1);
}

std::optional<WideScaled> parse_wide_scaled(std::string_view text, size_t max_size) {
  if (text.size() > max_size) {
    return std::nullopt;
  }
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  const size_t point = whole_size(text);
  Int128 magnitude = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (const auto digit = static_cast<uint8_t>(text[i] - '0'); digit <= 9) {
      magnitude = magnitude * 10 + digit;
    } else if (i != point) {
      return std::nullopt;
    }
  }
  return WideScaled{negative ? -magnitude : magnitude,
                    static_cast<int>(point < text.size() ? text.size() - point - 1 : 0)};
}

std::optional<ScaledInteger> parse_scaled(std::string_view text) {
  const std::optional<WideScaled> wide = parse_wide_scaled(text, kMaxWideDigits);
  if (!wide || magnitude_of(wide->unscaled) > std::numeric_limits<uint64_t>::max()) {
    return std::nullopt;
  }
  return fit_scaled(static_cast<uint64_t>(magnitude_of(wide->unscaled)), wide->unscaled < 0,
                    wide->scale);
}

std::optional<ScaledInteger> fit_scaled(uint64_t magnitude, bool negative, size_t scale) {
  const uint64_t largest = uint64_t{std::numeric_limits<int64_t>::max()} + (negative ? 1 : 0);
  if (scale > OLAP_MAX_DECIMAL_SCALE || magnitude > largest) {
    return std::nullopt;
  }
  return ScaledInteger{static_cast<int64_t>(negative ? -magnitude : magnitude),
                       static_cast<int>(scale)};
}

Digits::Digits(UInt128 value) {
  const auto prepend = [this](uint64_t digit) {
    buffer_[buffer_.size() - ++size_] = static_cast<char>('0' + digit);
  };
  // Dividing 128 bits is a library call, so it is done once for this many digits.
  constexpr int kChunkDigits = 19;
  constexpr uint64_t kChunk = 10'000'000'000'000'000'000U;
  while (value >= kChunk) {
    const UInt128 high = value / kChunk;
    auto low = static_cast<uint64_t>(value - high * kChunk);
    for (int i = 0; i < kChunkDigits; ++i, low /= 10) {
      prepend(low % 10);
    }
    value = high;
  }
  for (auto rest = static_cast<uint64_t>(value); rest != 0; rest /= 10) {
    prepend(rest % 10);
  }
}

size_t write_numeric_digits(std::string_view digits, bool negative, int scale, char* out) {
  const size_t fraction = std::min<size_t>(scale, digits.size());
  const size_t whole = digits.size() - fraction;
  char* end = out;
  if (negative && !digits.empty()) {
    *end++ = '-';
  }
  end = std::ranges::copy(whole == 0 ? "0" : digits.substr(0, whole), end).out;
  if (scale > 0) {
    *end++ = '.';
    end = std::fill_n(end, scale - fraction, '0');
    end = std::ranges::copy(digits.substr(whole), end).out;
  }
  return end - out;
}

size_t write_numeric_text(Int128 unscaled, int scale, char* out) {
  return write_numeric_digits(Digits(magnitude_of(unscaled)).text(), unscaled < 0, scale, out);
}

}  // namespace olap
