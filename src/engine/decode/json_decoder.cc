// The format `json`: each message is one object.
#include "engine/decode/decoder.h"

namespace olap {
namespace {

class JsonDecoder final : public OlapDecoder {
 public:
  explicit JsonDecoder(const OlapDecoderOptions& options) : OlapDecoder(options, nullptr) {
    for (int i = 0; i < options.column_count; ++i) {
      for (const Path& path : columns()[i].paths) {
        json().want(path, i);
      }
    }
  }

 private:
  OlapOutcome read_fields(const OlapMessage& message, std::span<Field> fields) override {
    if (!json().wants_fields()) {
      return OLAP_DECODED;
    }
    const std::string_view text = json_text_of(message.value);
    if (text.empty()) {
      return OLAP_SKIPPED;
    }
    json().read_object(arena().copy(text), fields);  // The copy is padded.
    return OLAP_DECODED;
  }
};

class JsonSchema final : public Schema {
 public:
  [[nodiscard]] Kind kind() const override { return kJson; }
  void write_json(std::string_view payload, const Selection& /*selection*/,
                  JsonWriter& out) const override {
    out.raw(trim_json_space(payload));
  }
};

}  // namespace

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

std::string_view json_text_of(OlapBytes bytes) {
  std::string_view text(bytes.data, bytes.size);
  text.remove_prefix(is_framed(bytes) && text.substr(kFrameBytes).starts_with('{') ? kFrameBytes
                                                                                   : 0);
  return trim_json_space(without_byte_order_mark(text));
}

std::unique_ptr<OlapDecoder> make_json_decoder(const OlapDecoderOptions& options) {
  return std::make_unique<JsonDecoder>(options);
}

std::unique_ptr<Schema> make_json_schema() {
  return std::make_unique<JsonSchema>();
}

}  // namespace olap
