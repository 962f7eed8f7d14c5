// Numerics as PostgreSQL prints them, handled without allocation.
//
// Malformed text gives a meaningless result here, but never a read outside the text.
#pragma once

#include <cstddef>
#include <string_view>

#include "engine/numeric/natural.h"

namespace olap {

// Negative, 0 or positive, in PostgreSQL's order. A total preorder even on malformed texts.
int compare_numeric_text(std::string_view left, std::string_view right);

// The prefix without trailing fractional zeros: equal numbers have equal prefixes.
std::string_view canonical_numeric_text(std::string_view text);

// Room for any Int128 at a scale of at most 60.
inline constexpr size_t kMaxScaledText = 64;

// Writes unscaled / 10^scale to `out`, which has room for kMaxScaledText bytes. Returns the size.
size_t write_numeric_text(Int128 unscaled, int scale, char* out);

}  // namespace olap
