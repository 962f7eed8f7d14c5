// A writer's schema, and where one comes from.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "engine/decode/json_writer.h"
#include "engine/decode/selection.h"

namespace olap {

// Immutable.
class Schema {
 public:
  enum Kind : uint8_t { kAvro, kProtobuf, kJson };

  virtual ~Schema() = default;

  [[nodiscard]] virtual Kind kind() const = 0;
  // The payload is what follows the schema's id. Throws BadMessage.
  virtual void write_json(std::string_view payload, const Selection& selection,
                          JsonWriter& out) const = 0;
};

struct SchemaText {
  std::string name;  // by which others refer to it
  std::string text;
};

// The last text is the schema, and each refers only to earlier ones. They throw BadMessage.
std::unique_ptr<Schema> compile_avro_schema(std::span<const SchemaText> texts);
std::unique_ptr<Schema> compile_protobuf_schema(std::span<const SchemaText> texts);
// The payload is JSON already, and is not checked against the schema.
std::unique_ptr<Schema> make_json_schema();

// One decoder's view of a registry. No call waits.
class SchemaSource {
 public:
  virtual ~SchemaSource() = default;

  virtual void request(uint32_t id) = 0;
  // See olap_decoder_awaits_schemas.
  [[nodiscard]] virtual bool is_awaited(int64_t patience_ms) const = 0;
  // The schema lives as long as the source. Throws BadMessage if there is none that can be used,
  // and Error if that is not known yet.
  virtual const Schema& find(uint32_t id) = 0;
};

}  // namespace olap
