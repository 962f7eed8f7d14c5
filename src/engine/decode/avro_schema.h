// Avro's C library is not used: it drops logical types, and knows no references between schemas.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "engine/decode/logical_type.h"
#include "engine/decode/schema.h"

namespace olap {

struct AvroType {
  enum Kind : uint8_t {
    kNull,
    kBoolean,
    kInt,
    kLong,
    kFloat,
    kDouble,
    kBytes,
    kString,
    kRecord,
    kEnum,
    kArray,
    kMap,
    kFixed,
    kUnion,
  };
  enum Meaning : uint8_t { kPlain, kDecimal, kVariableDecimal, kUuid, kDuration };

  Kind kind = kNull;
  Meaning meaning = kPlain;
  TimeEncoding time;
  int64_t scale = 0;
  int64_t size = 0;                     // of a fixed
  std::vector<const AvroType*> inner;   // fields, branches, or the one type of the elements
  std::vector<Selection::Names> names;  // of fields or symbols
};

class AvroSchema final : public Schema {
 public:
  explicit AvroSchema(std::span<const SchemaText> texts);

  [[nodiscard]] Kind kind() const override { return kAvro; }
  void write_json(std::string_view payload, const Selection& selection,
                  JsonWriter& out) const override;

 private:
  std::deque<AvroType> types_;
  const AvroType* root_ = nullptr;
};

}  // namespace olap
