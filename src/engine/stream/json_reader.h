// Finds the fields of a JSON message, and checks all of it: simdjson does not check what it skips.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/stream/field.h"

namespace olap {

// All JSON given to it can be read kSimdPadding bytes past its end. Fields borrow from the JSON
// and from the arena. Throws BadMessage.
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

  // Leaves alone the slots whose field is missing.
  void read_object(std::string_view json, std::span<Field> slots);

  // Spells an array that read_object has found as a PostgreSQL array.
  std::string_view to_array_literal(const Field& array, const FieldConverter& converter);

 private:
  class Walker;
  std::unique_ptr<Walker> walker_;
};

bool is_valid_utf8(std::string_view text);
std::string_view trim_json_space(std::string_view text);

}  // namespace olap
