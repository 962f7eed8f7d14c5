// ISO 8601 dates and times, as microseconds since 2000-01-01.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/values/time_units.h"

namespace olap {

// The years 1 to 9999.
inline constexpr int64_t kFirstIsoTime = -730'119 * kMicrosPerDay;
inline constexpr int64_t kLastIsoTime = 2'921'940 * kMicrosPerDay - 1;

struct IsoTime {
  int64_t local = 0;
  std::optional<int64_t> zone_offset;  // east of UTC
};

// Reads YYYY-MM-DD[(T| )HH:MM:SS[.F][Z|(+|-)HH[[:]MM]]]. Nothing for any other text, which
// PostgreSQL may still understand.
std::optional<IsoTime> parse_iso_time(std::string_view text);

}  // namespace olap
