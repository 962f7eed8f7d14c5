// Times are microseconds since 2000-01-01.
#pragma once

#include <cstdint>

namespace olap {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerDay = 86'400 * kMicrosPerSecond;
inline constexpr int64_t kUnixEpoch = -10'957 * kMicrosPerDay;

}  // namespace olap
