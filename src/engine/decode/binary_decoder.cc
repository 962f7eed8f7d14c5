// The formats `avro` and `protobuf`: each message is one record, behind the id of its schema.
#include <utility>

#include "engine/decode/decoder.h"

namespace olap {
namespace {

class BinaryDecoder final : public OlapDecoder {
 public:
  BinaryDecoder(const OlapDecoderOptions& options, std::unique_ptr<SchemaSource> schemas)
      : OlapDecoder(options, std::move(schemas)) {
    for (int i = 0; i < options.column_count; ++i) {
      for (const Path& path : columns()[i].paths) {
        json().want(path, i);
        selection_.add(path, columns()[i].converter.is_number());
      }
    }
  }

 private:
  OlapOutcome read_fields(const OlapMessage& message, std::span<Field> fields) override {
    if (!json().wants_fields()) {
      return OLAP_DECODED;
    }
    const Schema* schema = schema_of(message.value);
    if (schema == nullptr) {
      throw BadMessage("the message does not start with a zero byte and the id of a schema");
    }
    const std::string_view text = to_json(*schema, message.value, selection_);
    if (!text.starts_with('{')) {
      throw BadMessage("the message is not a record; a column with the source _value can hold it");
    }
    json().read_object(text, fields);
    return OLAP_DECODED;
  }

  Selection selection_;
};

}  // namespace

std::unique_ptr<OlapDecoder> make_binary_decoder(const OlapDecoderOptions& options,
                                                 std::unique_ptr<SchemaSource> schemas) {
  return std::make_unique<BinaryDecoder>(options, std::move(schemas));
}

}  // namespace olap
