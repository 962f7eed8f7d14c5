// Turns messages into rows: what every format shares.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/decode/field.h"
#include "engine/decode/json_reader.h"
#include "engine/decode/schema.h"

// A format finds the fields of a message's value.
struct OlapDecoder {
 public:
  // `schemas` is nullptr without a registry.
  OlapDecoder(const OlapDecoderOptions& options, std::unique_ptr<olap::SchemaSource> schemas);
  OlapDecoder(const OlapDecoder&) = delete;
  OlapDecoder& operator=(const OlapDecoder&) = delete;
  virtual ~OlapDecoder() = default;

  void request_schemas(std::span<const OlapMessage> messages);
  [[nodiscard]] bool awaits_schemas(int64_t patience_ms) const;
  void decode(std::span<const OlapMessage> messages, OlapDecodedMessage* results);

 protected:
  enum Source : uint8_t { kNone, kField, kKey, kValue, kPartition, kOffset, kTimestamp };
  using Path = std::vector<std::string>;

  struct Column {
    std::string name;
    Source source;
    bool has_source_option;
    // Where its field may be; the first has one key. None unless the source is kField.
    std::vector<Path> paths;
    olap::FieldConverter converter;
  };

  // Fills the fields that the message has, one for each column, and says what it asks for:
  // OLAP_DECODED, OLAP_SKIPPED, OLAP_REMOVES_KEY or OLAP_REMOVES_ALL.
  virtual OlapOutcome read_fields(const OlapMessage& message, std::span<olap::Field> fields) = 0;
  // After read_fields: adds what a format knows of the message's place in its source's log.
  virtual void locate(OlapDecodedMessage& /*result*/) const {}
  // Whether read_fields looks at the key.
  [[nodiscard]] virtual bool reads_key(const OlapMessage& /*message*/) const { return false; }

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  olap::Arena& arena() { return arena_; }
  olap::JsonReader& json() { return json_; }

  // Nothing unless the bytes start with a schema's id and there is a registry.
  const olap::Schema* schema_of(OlapBytes bytes);
  // Padded, in the arena.
  std::string_view to_json(const olap::Schema& schema, OlapBytes framed,
                           const olap::Selection& selection);

 private:
  static Source source_of(const OlapStreamColumn& column);
  static std::vector<Path> paths_of(const OlapStreamColumn& column);
  [[nodiscard]] bool has_structured(Source source) const;
  OlapOutcome decode_row(const OlapMessage& message, OlapValue* row);
  olap::Field envelope_field(const OlapMessage& message, const Column& column);
  OlapValue convert(const olap::FieldConverter& converter, const olap::Field& field);
  olap::Field bytes_field(OlapBytes bytes, const Column& column);
  olap::Field number_field(int64_t number);

  std::vector<Column> columns_;
  std::vector<olap::Field> fields_;
  olap::Arena arena_;
  olap::JsonReader json_{arena_};
  std::unique_ptr<olap::SchemaSource> schemas_;
  olap::JsonWriter writer_;
};

namespace olap {

// Confluent's framing: a zero byte and the schema's id, most significant byte first.
inline constexpr size_t kFrameBytes = 5;
inline bool is_framed(OlapBytes bytes) {
  return bytes.size >= kFrameBytes && bytes.data[0] == 0;
}

std::string_view without_byte_order_mark(std::string_view text);
// Without any framing, byte-order mark or surrounding space.
std::string_view json_text_of(OlapBytes bytes);

std::unique_ptr<OlapDecoder> make_json_decoder(const OlapDecoderOptions& options);
std::unique_ptr<OlapDecoder> make_csv_decoder(const OlapDecoderOptions& options);
// For Avro and Protobuf.
std::unique_ptr<OlapDecoder> make_binary_decoder(const OlapDecoderOptions& options,
                                                 std::unique_ptr<SchemaSource> schemas);
std::unique_ptr<OlapDecoder> make_debezium_decoder(const OlapDecoderOptions& options,
                                                   std::unique_ptr<SchemaSource> schemas);
// Whichever the options ask for.
std::unique_ptr<OlapDecoder> make_decoder(const OlapDecoderOptions& options,
                                          std::unique_ptr<SchemaSource> schemas);

}  // namespace olap
