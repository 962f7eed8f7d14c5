#include "engine/decode/logical_type.h"

#include <charconv>
#include <chrono>
#include <utility>

#include "engine/decode/field.h"
#include "engine/values/shape.h"

namespace olap {
namespace {

constexpr int64_t kSecondsPerDay = 86'400;
// Within the years that std::chrono knows.
constexpr int64_t kMaxDays = 11'000'000;
// The conversion takes quadratic time.
constexpr size_t kMaxDecimalBytes = 1024;
constexpr int64_t kMaxDecimalScale = 2048;

void append_padded(uint64_t number, int width, std::string& text) {
  char digits[20];
  const auto size = std::to_chars(digits, std::end(digits), number).ptr - digits;
  text.append(size < width ? width - size : 0, '0').append(digits, size);
}

// Returns what must end the whole text.
std::string_view append_date(Int128 days, std::string& text) {
  if (days < -kMaxDays || days > kMaxDays) {
    throw BadMessage("a date or time is more than 30,000 years from 1970");
  }
  const std::chrono::year_month_day date{
      std::chrono::sys_days{std::chrono::days{static_cast<int64_t>(days)}}};
  const int year = static_cast<int>(date.year());
  append_padded(year > 0 ? year : 1 - year, 4, text);
  append_padded(static_cast<unsigned>(date.month()), 2, text += '-');
  append_padded(static_cast<unsigned>(date.day()), 2, text += '-');
  return year > 0 ? "" : " BC";
}

void append_clock(UInt128 count, int digits, std::string& text) {
  const uint64_t per_second = power_of_ten(digits);
  const auto seconds = static_cast<uint64_t>(count / per_second);
  append_padded(seconds / 3600, 2, text);
  append_padded(seconds / 60 % 60, 2, text += ':');
  append_padded(seconds % 60, 2, text += ':');
  if (const auto fraction = static_cast<uint64_t>(count % per_second); fraction != 0) {
    append_padded(fraction, digits, text += '.');
  }
}

std::string magnitude_digits(std::string_view unscaled, bool negative) {
  const auto byte_of = [&](char byte) { return static_cast<uint8_t>(negative ? ~byte : byte); };
  if (unscaled.size() <= sizeof(uint64_t)) {
    uint64_t magnitude = 0;
    for (const char byte : unscaled) {
      magnitude = magnitude << 8 | byte_of(byte);
    }
    return std::to_string(magnitude + (negative ? 1 : 0));
  }
  const Natural base(256);
  Natural magnitude;
  for (const char byte : unscaled) {
    magnitude = magnitude * base + Natural(byte_of(byte));
  }
  magnitude = magnitude + Natural(negative ? 1 : 0);
  return magnitude.is_zero() ? "0" : magnitude.to_digits();
}

}  // namespace

TimeEncoding TimeEncoding::named(std::string_view name) {
  static constexpr std::pair<std::string_view, TimeEncoding> kNames[] = {
      {"date", {kDate, 0}},
      {"time-millis", {kDuration, 3}},
      {"time-micros", {kDuration, 6}},
      {"timestamp-millis", {kInstant, 3}},
      {"timestamp-micros", {kInstant, 6}},
      {"timestamp-nanos", {kInstant, 9}},
      {"local-timestamp-millis", {kLocalTime, 3}},
      {"local-timestamp-micros", {kLocalTime, 6}},
      {"local-timestamp-nanos", {kLocalTime, 9}},
      {"org.apache.kafka.connect.data.Date", {kDate, 0}},
      {"org.apache.kafka.connect.data.Time", {kDuration, 3}},
      {"org.apache.kafka.connect.data.Timestamp", {kInstant, 3}},
      {"io.debezium.time.Date", {kDate, 0}},
      {"io.debezium.time.Time", {kDuration, 3}},
      {"io.debezium.time.MicroTime", {kDuration, 6}},
      {"io.debezium.time.NanoTime", {kDuration, 9}},
      {"io.debezium.time.MicroDuration", {kDuration, 6}},
      {"io.debezium.time.NanoDuration", {kDuration, 9}},
      {"io.debezium.time.Timestamp", {kLocalTime, 3}},
      {"io.debezium.time.MicroTimestamp", {kLocalTime, 6}},
      {"io.debezium.time.NanoTimestamp", {kLocalTime, 9}},
  };
  for (const auto& [known, encoding] : kNames) {
    if (known == name) {
      return encoding;
    }
  }
  return {};
}

std::string time_text(TimeEncoding encoding, Int128 count) {
  std::string text;
  if (encoding.kind == TimeEncoding::kDate) {
    text += append_date(count, text);
  } else if (encoding.kind == TimeEncoding::kDuration) {
    append_clock(magnitude_of(count), encoding.digits, text += count < 0 ? "-" : "");
  } else if (is_jdbc_infinity(count)) {
    text = count > 0 ? "infinity" : "-infinity";
  } else {
    const int64_t per_day = kSecondsPerDay * power_of_ten(encoding.digits);
    const Int128 days = count / per_day - (count % per_day < 0 ? 1 : 0);
    const std::string_view era = append_date(days, text);
    append_clock(count - days * per_day, encoding.digits, text += 'T');
    text.append(encoding.kind == TimeEncoding::kInstant ? "Z" : "").append(era);
  }
  return text;
}

std::string decimal_text(std::string_view unscaled, int64_t scale) {
  if (unscaled.empty() || unscaled.size() > kMaxDecimalBytes || scale > kMaxDecimalScale ||
      scale < -kMaxDecimalScale) {
    throw BadMessage("a decimal has " + std::to_string(unscaled.size()) + " bytes and the scale " +
                     std::to_string(scale) + "; the limits are 1 to " +
                     std::to_string(kMaxDecimalBytes) + " and " + std::to_string(kMaxDecimalScale));
  }
  const bool negative = (unscaled[0] & 0x80) != 0;
  std::string text = magnitude_digits(unscaled, negative);
  if (scale > 0) {
    text.insert(0, std::max<int64_t>(scale + 1 - std::ssize(text), 0), '0');
    text.insert(text.size() - scale, 1, '.');
  } else if (text != "0") {
    text.append(-scale, '0');
  }
  return negative ? '-' + text : text;
}

}  // namespace olap
