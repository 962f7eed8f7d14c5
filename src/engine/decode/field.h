// A field of a message, whatever the message's format, and its conversion to a column's value.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "engine/abi/stream.h"
#include "engine/runtime/memory.h"

namespace olap {

// Sets one message aside; the stream goes on.
class BadMessage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Field {
  enum Kind : uint8_t { kMissing, kUnchanged, kNull, kBool, kNumber, kString, kArray, kObject };

  Kind kind = kMissing;
  bool has_nul = false;   // in `text`
  std::string_view text;  // valid UTF-8: a string's content, or else the JSON
  std::string_view json;  // empty for a string that did not come as JSON
};

// Natively for the common spellings of the engine's types, and else OLAP_VALUE_UNPARSED. Gives
// what the type's input function would give. Bytes are borrowed from the field or the arena.
class FieldConverter {
 public:
  FieldConverter(const OlapStreamColumn& column, const OlapDecoderOptions& options);

  // The field is a scalar, or the column is not an array.
  OlapValue convert(const Field& field, Arena& arena) const;
  // For an array column: appends the field to an array literal, as one element.
  void write_element(const Field& field, std::string& literal) const;

  [[nodiscard]] const OlapStreamColumn& column() const { return column_; }
  [[nodiscard]] bool is_array() const { return column_.array_delimiter != 0; }
  [[nodiscard]] bool is_time() const;
  [[nodiscard]] bool is_number() const;

 private:
  void refuse_nul(const Field& field) const;
  [[nodiscard]] std::string_view to_input_text(const Field& field) const;
  [[nodiscard]] OlapValue to_integer(std::string_view text) const;
  [[nodiscard]] OlapValue to_numeric(std::string_view text) const;
  [[nodiscard]] OlapValue to_text(std::string_view text) const;
  [[nodiscard]] OlapValue to_time(const Field& field) const;
  [[nodiscard]] OlapValue time_value(int64_t time) const;

  OlapStreamColumn column_;  // without its names
  bool zone_is_utc_;
  bool database_is_utf8_;
};

OlapValue unparsed_value(std::string_view text);

// Why a time that is a number cannot be read.
BadMessage missing_time_unit(std::string_view number);

// As bytea's input function reads them.
std::string to_bytea_text(std::string_view bytes);

// With its ASCII letters in lower case.
std::string fold_case(std::string_view name);

// The start of the text, for a reason.
std::string abbreviate(std::string_view text);

}  // namespace olap
