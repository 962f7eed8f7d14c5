// Numerics as PostgreSQL prints them, handled without allocation.
//
// Malformed text gives a meaningless result here, but never a read outside the text.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/numeric/natural.h"

namespace olap {

// Negative, 0 or positive, in PostgreSQL's order. A total preorder even on malformed texts.
int compare_numeric_text(std::string_view left, std::string_view right);

// The prefix without trailing fractional zeros: equal numbers have equal prefixes.
std::string_view canonical_numeric_text(std::string_view text);

// The number unscaled / 10^scale, displayed with `scale` digits.
struct ScaledInteger {
  int64_t unscaled;
  int scale;
};

// Nothing unless it is finite, its digits fit an int64 and its scale is at most
// OLAP_MAX_DECIMAL_SCALE.
std::optional<ScaledInteger> parse_scaled(std::string_view text);

// The same for a number with this sign and magnitude.
std::optional<ScaledInteger> fit_scaled(uint64_t magnitude, bool negative, size_t scale);

struct WideScaled {
  Int128 unscaled;
  int scale;
};

inline constexpr size_t kMaxWideDigits = 38;

// Nothing for NaN, the infinities, and text of more than `max_size` bytes: at most kMaxWideDigits.
std::optional<WideScaled> parse_wide_scaled(std::string_view text, size_t max_size);

// The decimal digits of an integer, without leading zeros: none for 0.
class Digits {
 public:
  explicit Digits(UInt128 value);
  [[nodiscard]] std::string_view text() const {
    return {buffer_.data() + buffer_.size() - size_, size_};
  }

 private:
  std::array<char, 40> buffer_;
  size_t size_ = 0;
};

// Writes digits / 10^scale to `out`, which has room for 3 bytes more than the larger of the digits'
// count and the scale. Returns the size.
size_t write_numeric_digits(std::string_view digits, bool negative, int scale, char* out);

// Room for any Int128 at a scale of at most 60.
inline constexpr size_t kMaxScaledText = 64;

// Writes unscaled / 10^scale to `out`, which has room for kMaxScaledText bytes. Returns the size.
size_t write_numeric_text(Int128 unscaled, int scale, char* out);

}  // namespace olap
