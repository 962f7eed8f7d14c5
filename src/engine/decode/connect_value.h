// Values as Debezium and Kafka Connect's JSON converter spell them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/decode/field.h"
#include "engine/decode/json_reader.h"
#include "engine/decode/logical_type.h"

namespace olap {

// What a schema says of a field, or of its elements if it is an array.
struct ConnectType {
  enum Kind : uint8_t {
    kUnknown,  // there is no schema, so the column's type and options must tell
    kPlain,
    kString,
    kBytes,
    kDecimal,
    kTime,
  };

  static ConnectType described_by(const JsonNode& schema);

  Kind kind = kUnknown;
  TimeEncoding time;
  int64_t scale = 0;
};

// Whether the field is Debezium's stand-in for a TOASTed value that an update left alone.
bool is_unchanged_marker(const Field& field);

// Respells fields so that a FieldConverter understands them. Throws BadMessage.
class ConnectReader {
 public:
  ConnectReader(Arena& arena, JsonReader& json) : arena_(&arena), json_(&json) {}

  Field read(const Field& field, const ConnectType& type, const FieldConverter& converter);

 private:
  Field read_scalar(const Field& field, const ConnectType& type, const FieldConverter& converter);
  Field read_element(const JsonNode& element, const ConnectType& type,
                     const FieldConverter& converter);
  bool holds_marker_bytes(const JsonNode& array, const ConnectType& type,
                          const FieldConverter& converter);
  void write_array(const JsonNode& array, const ConnectType& type, const FieldConverter& converter,
                   std::string& literal);
  Field read_variable_decimal(const JsonNode& object);
  Field read_number(const Field& field, const ConnectType& type, const FieldConverter& converter);
  Field read_string(const Field& field, const ConnectType& type, const FieldConverter& converter);
  Field read_unlabelled_decimal(const Field& field, const OlapStreamColumn& column);
  Field make_field(Field::Kind kind, const std::string& text);

  Arena* arena_;
  JsonReader* json_;
};

}  // namespace olap
