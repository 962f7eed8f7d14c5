// A decoder that shows its rows as text, and ways to write binary messages.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "engine/decode/decoder.h"

namespace olap::testing {

inline OlapStreamColumn column(OlapType type, const char* name = "v",
                               const char* source = nullptr) {
  OlapStreamColumn made{};
  made.name = name;
  made.source = source;
  made.type = type;
  made.precision = -1;
  return made;
}

template <typename T>
OlapStreamColumn with(OlapStreamColumn changed, T OlapStreamColumn::*field, T value) {
  changed.*field = value;
  return changed;
}

inline OlapStreamColumn opaque(OlapSyntax syntax, const char* name = "v",
                               const char* source = nullptr) {
  return with(column(OLAP_OPAQUE, name, source), &OlapStreamColumn::syntax, syntax);
}

inline OlapStreamColumn array_of(OlapStreamColumn element) {
  return with(element, &OlapStreamColumn::array_delimiter, ',');
}

inline OlapStreamColumn key(OlapStreamColumn plain) {
  return with(plain, &OlapStreamColumn::is_key, true);
}

inline std::string show(const OlapValue& value) {
  switch (value.kind) {
    case OLAP_VALUE_NULL:
      return "NULL";
    case OLAP_VALUE_MISSING:
      return "missing";
    case OLAP_VALUE_UNCHANGED:
      return "unchanged";
    case OLAP_VALUE_INTEGER:
      return std::to_string(value.integer);
    case OLAP_VALUE_FLOAT:
      return (std::ostringstream() << value.real).str();
    case OLAP_VALUE_DECIMAL:
      return std::to_string(value.integer) + "e-" + std::to_string(value.scale);
    case OLAP_VALUE_BYTES:
      return "'" + std::string(value.data, value.size) + "'";
    default:
      return "input " + std::string(value.data, value.size);
  }
}

// Their ids count from 1.
using Schemas = std::vector<std::shared_ptr<const Schema>>;

inline std::shared_ptr<const Schema> avro(const std::string& text) {
  return compile_avro_schema(std::vector<SchemaText>{{"", text}});
}

inline std::shared_ptr<const Schema> protobuf(const std::string& text) {
  return compile_protobuf_schema(std::vector<SchemaText>{{"", text}});
}

class KnownSchemas final : public SchemaSource {
 public:
  explicit KnownSchemas(Schemas schemas) : schemas_(std::move(schemas)) {}

  void request(uint32_t /*id*/) override {}
  [[nodiscard]] bool is_awaited(int64_t /*patience_ms*/) const override { return false; }
  const Schema& find(uint32_t id) override {
    if (id == 0 || id > schemas_.size()) {
      throw BadMessage("no such schema");
    }
    return *schemas_[id - 1];
  }

 private:
  Schemas schemas_;
};

inline OlapDecoderOptions options_for(OlapFormat format) {
  OlapDecoderOptions options{};
  options.zone_is_utc = true;
  options.database_is_utf8 = true;
  options.format = format;
  options.csv.delimiter = ',';
  options.csv.null_text = "";
  return options;
}

inline OlapMessage message_of(std::string_view value, std::string_view key = {}) {
  return {0, 0, -1, {key.data(), key.size()}, {value.data(), value.size()}};
}

class Decoder {
 public:
  explicit Decoder(const std::vector<OlapStreamColumn>& columns,
                   OlapDecoderOptions options = options_for(OLAP_FORMAT_JSON),
                   const Schemas& schemas = {})
      : count_(static_cast<int>(columns.size())) {
    options.columns = columns.data();
    options.column_count = count_;
    decoder_ =
        make_decoder(options, schemas.empty() ? nullptr : std::make_unique<KnownSchemas>(schemas));
  }

  OlapDecoder& engine() { return *decoder_; }

  OlapDecodedMessage decode(const OlapMessage& message) {
    OlapDecodedMessage result;
    decoder_->decode({&message, 1}, &result);
    return result;
  }

  // The row's values between bars, or what else became of the message.
  std::string operator()(const OlapMessage& message) {
    const OlapDecodedMessage result = decode(message);
    if (result.outcome == OLAP_REJECTED) {
      return std::string("rejected: ") + result.reason;
    }
    if (result.outcome == OLAP_SKIPPED || result.outcome == OLAP_REMOVES_ALL) {
      return result.outcome == OLAP_SKIPPED ? "skipped" : "truncate";
    }
    std::string row = result.outcome == OLAP_REMOVES_KEY ? "delete " : "";
    for (int i = 0; i < count_; ++i) {
      row += (i > 0 ? "|" : "") + show(result.row[i]);
    }
    return row;
  }

  std::string operator()(const std::string& value) { return (*this)(message_of(value)); }

  // Of a JSON message with the one field `v`.
  std::string value(const std::string& json) { return (*this)("{\"v\": " + json + " }"); }

 private:
  int count_;
  std::unique_ptr<OlapDecoder> decoder_;
};

inline std::string frame(int id) {
  return std::string(4, '\0') + static_cast<char>(id);
}

inline std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) {
    bytes += static_cast<char>(value | 0x80);
  }
  return bytes + static_cast<char>(value);
}

inline std::string zigzag(int64_t value) {
  return varint(static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63));
}

template <typename T>
std::string fixed(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline std::string avro_text(const std::string& text) {
  return zigzag(std::ssize(text)) + text;
}

inline std::string proto_number(int field, int64_t value) {
  return varint(field << 3) + varint(value);
}

inline std::string proto_text(int field, const std::string& text) {
  return varint(field << 3 | 2) + varint(text.size()) + text;
}

}  // namespace olap::testing
