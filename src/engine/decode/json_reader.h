// Finds the fields of a JSON message, and checks all of it: simdjson does not check what it skips.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/decode/field.h"

namespace olap {

// A whole document, for what is read seldom, such as a schema.
struct JsonNode {
  // The member of that name, or else a missing value.
  const JsonNode& operator[](std::string_view name) const;
  [[nodiscard]] bool is(Field::Kind kind) const { return value.kind == kind; }
  [[nodiscard]] std::string_view text() const { return value.text; }

  std::string_view key;
  Field value;  // an inner object or array has no text
  std::vector<JsonNode> children;
};

// Fields borrow from the JSON and from the arena. Throws BadMessage.
class JsonReader {
 public:
  explicit JsonReader(Arena& arena);
  JsonReader(const JsonReader&) = delete;
  JsonReader& operator=(const JsonReader&) = delete;
  ~JsonReader();

  // A slot may have several paths. The field whose keys are spelled most like the path fills it,
  // the last one on a tie; keys may differ in the case of ASCII letters. A number names an element.
  void want(std::vector<std::string> path, int slot);
  [[nodiscard]] bool wants_fields() const;

  // Leaves alone the slots whose field is missing. The JSON is not empty, and can be read
  // kSimdPadding bytes past its end.
  void read_object(std::string_view json, std::span<Field> slots);

  // These two copy the JSON, which may be of any kind.
  Field read_value(std::string_view json);
  JsonNode read_tree(std::string_view json);

  // Spells an array that read_object or read_value has found as a PostgreSQL array.
  std::string_view to_array_literal(const Field& array, const FieldConverter& converter);

 private:
  class Walker;
  std::unique_ptr<Walker> walker_;
};

[[noreturn]] void throw_too_deep();

bool is_valid_utf8(std::string_view text);
std::string_view trim_json_space(std::string_view text);

}  // namespace olap
