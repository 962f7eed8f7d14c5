// The times and decimals that Avro, Protobuf and Kafka Connect encode as integers and bytes, and
// their spelling for PostgreSQL. All throw BadMessage for a value out of range.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/numeric/natural.h"

namespace olap {

struct TimeEncoding {
  enum Kind : uint8_t {
    kNone,
    kDate,       // days since 1970
    kInstant,    // since 1970 UTC
    kLocalTime,  // since 1970, in no zone
    kDuration,   // a time of day too
  };

  // By Avro's logicalType or Kafka Connect's schema name.
  static TimeEncoding named(std::string_view name);

  Kind kind = kNone;
  int digits = 0;  // the unit is 10^-digits seconds
};

// PostgreSQL's JDBC driver, and so Debezium, writes these for infinite timestamps, in any unit.
inline bool is_jdbc_infinity(Int128 count) {
  return count == 9'223'372'036'825'200'000 || count == -9'223'372'036'832'400'000;
}

std::string time_text(TimeEncoding encoding, Int128 count);

// `unscaled` is in two's complement, the most significant byte first.
std::string decimal_text(std::string_view unscaled, int64_t scale);

inline constexpr std::string_view kVariableScaleDecimal = "io.debezium.data.VariableScaleDecimal";

}  // namespace olap
