#include "engine/decode/connect_value.h"

#include <algorithm>
#include <optional>

#include "engine/decode/number_text.h"

namespace olap {
namespace {

constexpr std::string_view kMarker = "__debezium_unavailable_value";
constexpr size_t kLongestMarkerBytes = 512;

// Nothing unless the text is padded base64.
std::optional<std::string> from_base64(std::string_view text) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  if (text.size() % 4 != 0) {
    return std::nullopt;
  }
  text.remove_suffix(text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0);
  std::string bytes;
  uint32_t bits = 0;
  int count = 0;
  for (const char c : text) {
    const size_t digit = kDigits.find(c);
    if (digit == std::string_view::npos) {
      return std::nullopt;
    }
    bits = bits << 6 | static_cast<uint32_t>(digit);
    if ((count += 6) >= 8) {
      bytes += static_cast<char>(bits >> (count -= 8));
    }
  }
  return bytes;
}

std::string require_base64(std::string_view text) {
  std::optional<std::string> bytes = from_base64(text);
  if (!bytes) {
    throw BadMessage("\"" + abbreviate(text) + "\" is not base64");
  }
  return std::move(*bytes);
}

// The marker takes the form of each type that can be TOASTed.
std::vector<std::string> spell_markers() {
  const std::string quoted = '"' + std::string(kMarker) + '"';
  std::string numbers;
  for (const char c : kMarker) {
    numbers.append(numbers.empty() ? "[" : ",").append(std::to_string(c));
  }
  const std::string base64 = "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==";
  const std::string bytes = to_bytea_text(kMarker);
  return {std::string(kMarker),
          base64,
          bytes,
          "[" + quoted + "]",
          "[\"" + base64 + "\"]",
          "[\"\\" + bytes + "\"]",
          numbers + "]",
          "[\"b68a35a7-17ad-35b3-af2a-ae46edb4545a\"]",  // the name-based UUID of the marker
          "{" + quoted + ":" + quoted + "}"};
}

// For a geometry and for a geography, it is a point in the field "wkb".
bool is_marker_geometry(std::string_view object) {
  static const std::vector<std::string> kPoints = [] {
    std::vector<std::string> points;
    for (const char* base64 :
         {"AQEAACDmEAAAAAAA/IPXl8EAAAD8g9eXwQ==", "AQEAACDmEAAADCHn/f9/ZkAYQs77/39WQA=="}) {
      points.insert(points.end(), {base64, to_bytea_text(require_base64(base64))});
    }
    return points;
  }();
  return object.find("\"wkb\"") != std::string_view::npos &&
         std::ranges::any_of(kPoints, [&](const std::string& point) {
           return object.find(point) != std::string_view::npos;
         });
}

bool equals_byte(const Field& field, char byte) {
  const std::optional<NumberText> number = NumberText::parse(field.text);
  const std::optional<Scaled> whole = number ? scale_number(*number, 0) : std::nullopt;
  return whole && whole->exact && whole->value == byte;
}

// Debezium has one unit for dates and one for intervals, but picks that of a time by its precision.
TimeEncoding implied_encoding(const Field& number, const OlapStreamColumn& column) {
  const bool has_unit = column.time_unit != OLAP_TIME_UNIT_NONE;
  if (column.syntax == OLAP_SYNTAX_TIME_OF_DAY) {
    if (column.time_unit < OLAP_TIME_UNIT_SECONDS) {
      throw missing_time_unit(number.text);
    }
    return {TimeEncoding::kDuration, 3 * (column.time_unit - OLAP_TIME_UNIT_SECONDS)};
  }
  if (column.syntax == OLAP_SYNTAX_INTERVAL) {
    return {TimeEncoding::kDuration, 6};
  }
  return {column.type == OLAP_DATE && !has_unit ? TimeEncoding::kDate : TimeEncoding::kNone, 0};
}

}  // namespace

ConnectType ConnectType::described_by(const JsonNode& schema) {
  const std::string_view type = schema["type"].text();
  const std::string_view name = schema["name"].text();
  if (type == "array") {
    return described_by(schema["items"]);
  }
  if (name == "org.apache.kafka.connect.data.Decimal") {
    const std::optional<int64_t> scale = parse_integer(schema["parameters"]["scale"].text());
    return {.kind = scale ? kDecimal : kUnknown, .time = {}, .scale = scale.value_or(0)};
  }
  if (const TimeEncoding time = TimeEncoding::named(name); time.kind != TimeEncoding::kNone) {
    return {.kind = kTime, .time = time};
  }
  if (type.empty() || name == kVariableScaleDecimal) {
    return {};
  }
  return {.kind = type == "bytes" ? kBytes : type == "string" ? kString : kPlain, .time = {}};
}

bool is_unchanged_marker(const Field& field) {
  static const std::vector<std::string> kMarkers = spell_markers();
  if (field.text.size() < kMarker.size() || field.text.size() > kLongestMarkerBytes) {
    return false;
  }
  if (field.kind == Field::kObject && is_marker_geometry(field.text)) {
    return true;
  }
  if (field.kind == Field::kString) {
    const auto is_list = [](const std::string& marker) { return marker.starts_with('['); };
    const auto found = std::ranges::find(kMarkers, field.text);
    return found != kMarkers.end() && !is_list(*found);
  }
  std::string compact(field.text);
  std::erase_if(compact, [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; });
  return std::ranges::find(kMarkers, compact) != kMarkers.end();
}

Field ConnectReader::read(const Field& field, const ConnectType& type,
                          const FieldConverter& converter) {
  if (field.kind == Field::kArray && converter.is_array()) {
    const JsonNode array = json_->read_tree(field.json);
    // Among objects only decimals have a spelling of Connect's own.
    const auto is_object = [](const JsonNode& element) { return element.is(Field::kObject); };
    if (!converter.is_number() && std::ranges::any_of(array.children, is_object)) {
      return field;
    }
    if (converter.is_number() && holds_marker_bytes(array, type, converter)) {
      return {.kind = Field::kUnchanged, .text = {}, .json = {}};
    }
    std::string literal;
    write_array(array, type, converter, literal);
    return make_field(Field::kString, literal);
  }
  if (converter.is_array()) {
    return field;
  }
  if (field.kind == Field::kObject && converter.is_number()) {
    return read_variable_decimal(json_->read_tree(field.json));
  }
  return read_scalar(field, type, converter);
}

// Among floats and decimals, the marker's bytes are spelled as the elements are.
bool ConnectReader::holds_marker_bytes(const JsonNode& array, const ConnectType& type,
                                       const FieldConverter& converter) {
  return std::ranges::equal(array.children, kMarker, [&](const JsonNode& element, char byte) {
    return equals_byte(read_element(element, type, converter), byte);
  });
}

Field ConnectReader::read_element(const JsonNode& element, const ConnectType& type,
                                  const FieldConverter& converter) {
  return element.is(Field::kObject) ? read_variable_decimal(element)
                                    : read_scalar(element.value, type, converter);
}

void ConnectReader::write_array(const JsonNode& array, const ConnectType& type,
                                const FieldConverter& converter, std::string& literal) {
  literal += '{';
  for (const JsonNode& element : array.children) {
    literal.append(&element == array.children.data() ? 0 : 1, converter.column().array_delimiter);
    if (element.is(Field::kArray)) {
      write_array(element, type, converter, literal);
    } else {
      converter.write_element(read_element(element, type, converter), literal);
    }
  }
  literal += '}';
}

Field ConnectReader::read_scalar(const Field& field, const ConnectType& type,
                                 const FieldConverter& converter) {
  if (field.kind == Field::kNumber) {
    return read_number(field, type, converter);
  }
  return field.kind == Field::kString ? read_string(field, type, converter) : field;
}

Field ConnectReader::read_variable_decimal(const JsonNode& object) {
  const std::optional<int64_t> scale = parse_integer(object["scale"].text());
  if (!scale || !object["value"].is(Field::kString)) {
    throw BadMessage("an object is not a decimal's scale and value");
  }
  return make_field(Field::kNumber, decimal_text(require_base64(object["value"].text()), *scale));
}

Field ConnectReader::read_number(const Field& field, const ConnectType& type,
                                 const FieldConverter& converter) {
  const TimeEncoding time =
      type.kind == ConnectType::kUnknown ? implied_encoding(field, converter.column()) : type.time;
  const bool is_timestamp = converter.is_time() && converter.column().type != OLAP_DATE;
  if (converter.is_number() || (time.kind == TimeEncoding::kNone && !is_timestamp)) {
    return field;
  }
  const std::optional<int64_t> count = parse_integer(field.text);
  if (time.kind == TimeEncoding::kNone) {
    const bool is_infinite = count && is_jdbc_infinity(*count);
    return is_infinite ? make_field(Field::kString, time_text({TimeEncoding::kInstant, 0}, *count))
                       : field;
  }
  if (!count) {
    throw BadMessage("the time " + abbreviate(field.text) + " is not a whole number of 64 bits");
  }
  return make_field(Field::kString, time_text(time, *count));
}

Field ConnectReader::read_string(const Field& field, const ConnectType& type,
                                 const FieldConverter& converter) {
  const OlapStreamColumn& column = converter.column();
  const bool unknown = type.kind == ConnectType::kUnknown;
  if (type.kind == ConnectType::kDecimal) {
    return make_field(Field::kNumber, decimal_text(require_base64(field.text), type.scale));
  }
  if (type.kind == ConnectType::kBytes || (unknown && column.syntax == OLAP_SYNTAX_BYTEA)) {
    return make_field(Field::kString, to_bytea_text(require_base64(field.text)));
  }
  if (type.kind == ConnectType::kString && column.syntax == OLAP_SYNTAX_BYTEA) {
    throw BadMessage(
        "the schema has a string here; set the connector's binary.handling.mode to bytes");
  }
  if (converter.is_number()) {
    if (field.text == "POSITIVE_INFINITY" || field.text == "NEGATIVE_INFINITY") {
      return make_field(Field::kString, field.text[0] == 'P' ? "Infinity" : "-Infinity");
    }
    return unknown ? read_unlabelled_decimal(field, column) : field;
  }
  // A json value travels as a string that holds it.
  return {.kind = Field::kString, .has_nul = field.has_nul, .text = field.text, .json = {}};
}

// "1234" is both a number and base64, and base64 does not say where the point is.
Field ConnectReader::read_unlabelled_decimal(const Field& field, const OlapStreamColumn& column) {
  if (column.decimal_format == OLAP_DECIMAL_BASE64) {
    return make_field(Field::kNumber, decimal_text(require_base64(field.text), column.scale));
  }
  if (column.decimal_format == OLAP_DECIMAL_UNKNOWN && field.text != "Infinity" &&
      from_base64(field.text)) {
    throw BadMessage("\"" + abbreviate(field.text) +
                     "\" may be a decimal in base64, and no schema says so; set the column's "
                     "option decimal_format to base64 or text");
  }
  return field;
}

Field ConnectReader::make_field(Field::Kind kind, const std::string& text) {
  return {.kind = kind, .text = arena_->copy(text), .json = {}};
}

}  // namespace olap
