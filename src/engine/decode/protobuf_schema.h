// libprotobuf parses and checks the schema, but does not read messages: it would take a field of
// the wrong type for an unknown one and yield a zero, and its memory is not bounded.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "engine/decode/schema.h"

namespace olap {

struct ProtoMessage;
using ProtoEnum = std::map<int32_t, std::string>;

struct ProtoField {
  // Numbered as in descriptor.proto.
  enum Type : uint8_t {
    kDouble = 1,
    kFloat,
    kInt64,
    kUint64,
    kInt32,
    kFixed64,
    kFixed32,
    kBool,
    kString,
    kGroup,
    kMessage,
    kBytes,
    kUint32,
    kEnum,
    kSfixed32,
    kSfixed64,
    kSint32,
    kSint64,
  };
  enum Form : uint8_t { kDefaultIfAbsent, kNullIfAbsent, kList, kMap };

  uint32_t number = 0;
  Type type = kInt64;
  Form form = kDefaultIfAbsent;
  int oneof = -1;
  uint64_t default_bits = 0;  // as on the wire
  std::string default_bytes;
  const ProtoMessage* message = nullptr;
  const ProtoEnum* symbols = nullptr;  // nullptr for google.protobuf.NullValue
};

struct ProtoMessage {
  enum Meaning : uint8_t {
    kPlain,
    kWrapper,   // stands for its only field
    kAnyValue,  // stands for the field that is set
    kTimestamp,
    kDuration,
    kDate,
    kTimeOfDay,
    kDecimal,
  };

  Meaning meaning = kPlain;
  int oneof_count = 0;
  std::vector<ProtoField> fields;  // by number
  std::vector<Selection::Names> names;
  std::vector<const ProtoMessage*> nested;  // as the message indexes count them
};

class ProtobufSchema final : public Schema {
 public:
  explicit ProtobufSchema(std::span<const SchemaText> texts);

  [[nodiscard]] Kind kind() const override { return kProtobuf; }
  void write_json(std::string_view payload, const Selection& selection,
                  JsonWriter& out) const override;

 private:
  std::deque<ProtoMessage> messages_;
  std::deque<ProtoEnum> enums_;
  ProtoMessage file_;  // has only `nested`
};

}  // namespace olap
