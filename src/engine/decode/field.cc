#include "engine/decode/field.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>

#include "engine/decode/logical_type.h"
#include "engine/decode/number_text.h"
#include "engine/decode/time_text.h"
#include "engine/values/shape.h"

namespace olap {
namespace {

constexpr size_t kAbbreviatedBytes = 60;
constexpr int kTimestampDigits = 6;
constexpr size_t kUuidBytes = 16;
constexpr size_t kUuidTextBytes = 36;

OlapValue value_of_kind(int kind) {
  OlapValue value{};
  value.kind = static_cast<uint8_t>(kind);
  return value;
}

OlapValue integer_value(int64_t integer) {
  OlapValue value = value_of_kind(OLAP_VALUE_INTEGER);
  value.integer = integer;
  return value;
}

template <typename T>
bool fits(Int128 value) {
  return value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max();
}

bool fits(OlapType type, Int128 value) {
  if (type == OLAP_INT64) {
    return fits<int64_t>(value);
  }
  return type == OLAP_INT32 ? fits<int32_t>(value) : fits<int16_t>(value);
}

template <typename T>
OlapValue to_float(const Field& field) {
  T real = 0;
  if (field.kind != Field::kNumber || !read_whole(field.text, real)) {
    return unparsed_value(field.text);
  }
  OlapValue value = value_of_kind(OLAP_VALUE_FLOAT);
  value.real = real;
  return value;
}

OlapValue to_uuid(std::string_view text, Arena& arena) {
  if (text.size() != kUuidTextBytes) {
    return unparsed_value(text);
  }
  char* bytes = arena.allocate_text(kUuidBytes);
  size_t at = 0;
  for (size_t i = 0; i < kUuidBytes; ++i, at += 2) {
    const bool after_hyphen = i == 4 || i == 6 || i == 8 || i == 10;
    if (after_hyphen && text[at++] != '-') {
      return unparsed_value(text);
    }
    uint8_t byte = 0;
    if (std::from_chars(&text[at], &text[at] + 2, byte, 16).ptr != &text[at] + 2) {
      return unparsed_value(text);
    }
    bytes[i] = static_cast<char>(byte);
  }
  return bytes_value({bytes, kUuidBytes});
}

std::optional<Int128> micros_since_1970(const NumberText& number, OlapTimeUnit unit) {
  if (unit == OLAP_TIME_UNIT_DAYS) {
    constexpr int kDayDigits = 14;  // enough to tell microseconds apart
    constexpr int64_t kDivisor = 1'000'000;
    const std::optional<Scaled> days = scale_number(number, kDayDigits);
    const int half = number.negative ? -kDivisor / 2 : kDivisor / 2;
    return days ? std::optional((days->value * 864 + half) / kDivisor) : std::nullopt;
  }
  const int scale = kTimestampDigits - 3 * (unit - OLAP_TIME_UNIT_SECONDS);
  const std::optional<Scaled> micros = scale_number(number, scale);
  return micros ? std::optional(micros->value) : std::nullopt;
}

int64_t epoch_time(const NumberText& number, std::string_view text,
                   const OlapStreamColumn& column) {
  if (column.time_unit == OLAP_TIME_UNIT_NONE) {
    throw missing_time_unit(text);
  }
  const std::optional<Int128> micros = micros_since_1970(number, column.time_unit);
  if (!micros || *micros + kUnixEpoch < kFirstIsoTime || *micros + kUnixEpoch > kLastIsoTime) {
    throw BadMessage("the time " + abbreviate(text) +
                     " is not in the years 1 to 9999; check the column's option time_unit");
  }
  const int64_t time = static_cast<int64_t>(*micros) + kUnixEpoch;
  if (column.type == OLAP_DATE && time % kMicrosPerDay != 0) {
    throw BadMessage("the time " + abbreviate(text) +
                     " is not at midnight UTC, so a date cannot hold it");
  }
  return time;
}

void write_quoted(std::string_view text, std::string& literal) {
  literal += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      literal += '\\';
    }
    literal += c;
  }
  literal += '"';
}

}  // namespace

OlapValue unparsed_value(std::string_view text) {
  OlapValue value = bytes_value(text);
  value.kind = OLAP_VALUE_UNPARSED;
  return value;
}

BadMessage missing_time_unit(std::string_view number) {
  return BadMessage("the time " + abbreviate(number) +
                    " is a number; set the column's option time_unit to s, ms, us, ns or days");
}

std::string to_bytea_text(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex = "\\x";
  for (const char byte : bytes) {
    hex += kDigits[(byte >> 4) & 0xF];
    hex += kDigits[byte & 0xF];
  }
  return hex;
}

std::string fold_case(std::string_view name) {
  std::string folded(name);
  for (char& c : folded) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return folded;
}

std::string abbreviate(std::string_view text) {
  if (text.size() <= kAbbreviatedBytes) {
    return std::string(text);
  }
  size_t size = kAbbreviatedBytes;
  while (size > 0 && (text[size] & 0xC0) == 0x80) {
    --size;
  }
  return std::string(text.substr(0, size)) + "...";
}

FieldConverter::FieldConverter(const OlapStreamColumn& column, const OlapDecoderOptions& options)
    : column_(column),
      zone_is_utc_(options.zone_is_utc),
      database_is_utf8_(options.database_is_utf8) {
  column_.name = nullptr;
  column_.source = nullptr;
}

bool FieldConverter::is_time() const {
  return column_.type == OLAP_DATE || column_.type == OLAP_TIMESTAMP ||
         column_.type == OLAP_TIMESTAMPTZ;
}

bool FieldConverter::is_number() const {
  return column_.type >= OLAP_INT16 && column_.type <= OLAP_NUMERIC;
}

OlapValue FieldConverter::convert(const Field& field, Arena& arena) const {
  if (field.kind <= Field::kNull) {
    constexpr int kKinds[] = {OLAP_VALUE_MISSING, OLAP_VALUE_UNCHANGED, OLAP_VALUE_NULL};
    return value_of_kind(kKinds[field.kind]);
  }
  refuse_nul(field);
  if (is_array()) {
    return unparsed_value(field.text);
  }
  switch (column_.type) {
    case OLAP_BOOL:
      return field.kind == Field::kBool ? integer_value(field.text[0] == 't' ? 1 : 0)
                                        : unparsed_value(field.text);
    case OLAP_INT16:
    case OLAP_INT32:
    case OLAP_INT64:
      return to_integer(field.text);
    case OLAP_FLOAT32:
      return to_float<float>(field);
    case OLAP_FLOAT64:
      return to_float<double>(field);
    case OLAP_NUMERIC:
      return to_numeric(field.text);
    case OLAP_DATE:
    case OLAP_TIMESTAMP:
    case OLAP_TIMESTAMPTZ:
      return to_time(field);
    case OLAP_TEXT:
      return to_text(field.text);
    case OLAP_UUID:
      return to_uuid(field.text, arena);
    case OLAP_OPAQUE:
      break;
  }
  return unparsed_value(to_input_text(field));
}

std::string_view FieldConverter::to_input_text(const Field& field) const {
  // The type "char" spells a byte above 127 as an octal escape.
  const bool is_escape = field.text.size() == 4 && field.text[0] == '\\' &&
                         field.text.find_first_not_of("01234567", 1) == std::string_view::npos;
  if (column_.max_bytes > 0 && std::ssize(field.text) > column_.max_bytes && !is_escape) {
    throw BadMessage("value too long for a type of " + std::to_string(column_.max_bytes) +
                     (column_.max_bytes == 1 ? " byte" : " bytes"));
  }
  return column_.syntax == OLAP_SYNTAX_JSON && !field.json.empty() ? field.json : field.text;
}

void FieldConverter::write_element(const Field& field, std::string& literal) const {
  if (field.kind == Field::kNull) {
    literal += "NULL";
    return;
  }
  refuse_nul(field);
  // Input functions know neither 1.0 as an integer nor a number as a time.
  if (column_.type == OLAP_INT16 || column_.type == OLAP_INT32 || column_.type == OLAP_INT64) {
    if (const OlapValue value = to_integer(field.text); value.kind == OLAP_VALUE_INTEGER) {
      literal += std::to_string(value.integer);
      return;
    }
  } else if (is_time()) {
    if (const OlapValue value = to_time(field); value.kind == OLAP_VALUE_INTEGER) {
      const int64_t time = value.integer * (column_.type == OLAP_DATE ? kMicrosPerDay : 1);
      if (time >= kFirstIsoTime && time <= kLastIsoTime) {
        write_quoted(time_text({TimeEncoding::kInstant, 6}, time - kUnixEpoch), literal);
        return;
      }
    }
  }
  write_quoted(to_input_text(field), literal);
}

void FieldConverter::refuse_nul(const Field& field) const {
  const bool stays_escaped =
      column_.syntax == OLAP_SYNTAX_JSON && !is_array() && !field.json.empty();
  if (field.has_nul && !stays_escaped) {
    throw BadMessage("PostgreSQL cannot store the NUL character, \\u0000");
  }
}

OlapValue FieldConverter::to_integer(std::string_view text) const {
  if (int64_t integer = 0; read_whole(text, integer)) {
    return fits(column_.type, integer) ? integer_value(integer) : unparsed_value(text);
  }
  // Many producers write a whole number as 7.0 or 1e3.
  const std::optional<NumberText> number = NumberText::parse(text);
  const std::optional<Scaled> scaled = number ? scale_number(*number, 0) : std::nullopt;
  if (scaled && scaled->exact && fits(column_.type, scaled->value)) {
    return integer_value(static_cast<int64_t>(scaled->value));
  }
  return unparsed_value(text);
}

OlapValue FieldConverter::to_numeric(std::string_view text) const {
  const std::optional<NumberText> number = NumberText::parse(text);
  if (!number || number->exponent != 0) {
    return unparsed_value(text);
  }
  const bool declared = column_.precision >= 0;
  const int scale = declared ? column_.scale : static_cast<int>(number->fraction.size());
  if (scale < 0 || scale > OLAP_MAX_DECIMAL_SCALE) {
    return unparsed_value(text);
  }
  const int digits =
      std::min<int>(declared ? column_.precision : INT32_MAX, OLAP_MAX_DECIMAL_SCALE);
  const int64_t limit = power_of_ten(digits);
  const std::optional<Scaled> scaled = scale_number(*number, scale);
  if (!scaled || scaled->value >= limit || scaled->value <= -limit) {
    return unparsed_value(text);
  }
  OlapValue value = value_of_kind(OLAP_VALUE_DECIMAL);
  value.integer = static_cast<int64_t>(scaled->value);
  value.scale = static_cast<uint8_t>(scale);
  return value;
}

OlapValue FieldConverter::to_text(std::string_view text) const {
  const bool may_be_too_long = column_.precision >= 0 && std::ssize(text) > column_.precision;
  const bool needs_conversion =
      !database_is_utf8_ && std::ranges::any_of(text, [](char c) { return (c & 0x80) != 0; });
  return may_be_too_long || needs_conversion ? unparsed_value(text) : bytes_value(text);
}

OlapValue FieldConverter::to_time(const Field& field) const {
  if (field.kind == Field::kNumber || column_.time_unit != OLAP_TIME_UNIT_NONE) {
    if (const std::optional<NumberText> number = NumberText::parse(field.text)) {
      return time_value(epoch_time(*number, field.text, column_));
    }
  }
  const std::optional<IsoTime> time = parse_iso_time(field.text);
  const bool needs_zone = column_.type == OLAP_TIMESTAMPTZ;
  if (!time || (needs_zone && !time->zone_offset && !zone_is_utc_) ||
      (column_.type == OLAP_DATE && field.text.size() > std::string_view("YYYY-MM-DD").size())) {
    return unparsed_value(field.text);
  }
  return time_value(time->local - (needs_zone ? time->zone_offset.value_or(0) : 0));
}

OlapValue FieldConverter::time_value(int64_t time) const {
  if (column_.type == OLAP_DATE) {
    return integer_value(time / kMicrosPerDay);
  }
  if (column_.precision < 0 || column_.precision >= kTimestampDigits) {
    return integer_value(time);
  }
  const int64_t step = power_of_ten(kTimestampDigits - column_.precision);
  return integer_value((time + (time < 0 ? -step : step) / 2) / step * step);
}

}  // namespace olap
