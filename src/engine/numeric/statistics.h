// The final steps of PostgreSQL's aggregates on integers and numerics, digit for digit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "engine/numeric/decimal.h"

namespace olap {

// avg() of `count` values, at least one.
Decimal average(const Decimal& sum, int64_t count);

inline constexpr size_t kMaxAverageText = 128;

// The same for the sum `sum` / 10^scale, without allocation; `scale` is at most 60. Writes the
// text to `out`, which has room for kMaxAverageText bytes, and returns its size.
size_t average(Int128 sum, int scale, int64_t count, char* out);

// var_pop(), var_samp(), stddev_pop() or stddev_samp(); nothing for NULL.
std::optional<Decimal> variance(int64_t count, const Decimal& sum, const Decimal& sum_of_squares,
                                bool sample, bool take_root);

}  // namespace olap
