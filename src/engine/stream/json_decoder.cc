// The format `json`: each message is one object.
#include "engine/runtime/error.h"
#include "engine/stream/decoder.h"
#include "engine/stream/json_reader.h"

namespace olap {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::vector<std::string> split_path(std::string_view source) {
  std::vector<std::string> path(1);
  for (const char c : source) {
    if (c == '.') {
      path.emplace_back();
    } else {
      path.back() += c;
    }
  }
  return path;
}

class JsonDecoder final : public OlapDecoder {
 public:
  explicit JsonDecoder(const OlapDecoderOptions& options) : OlapDecoder(options), reader_(arena()) {
    for (int i = 0; i < options.column_count; ++i) {
      if (!reads_field(i)) {
        continue;
      }
      const OlapStreamColumn& column = options.columns[i];
      const std::string name = column.source != nullptr ? column.source : column.name;
      // Flattened messages have keys with dots in them.
      reader_.want({name}, i);
      if (column.source != nullptr && name.find('.') != std::string::npos) {
        reader_.want(split_path(name), i);
      }
    }
  }

 private:
  bool read_fields(std::string_view value, std::span<Field> fields) override {
    if (!reader_.wants_fields()) {
      return true;
    }
    value.remove_prefix(value.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
    value = trim_json_space(value);
    if (value.empty()) {
      return false;
    }
    reader_.read_object(arena().copy(value), fields);  // The copy is padded.
    return true;
  }

  std::string_view to_array_literal(const Field& array, const FieldConverter& converter) override {
    return reader_.to_array_literal(array, converter);
  }

  JsonReader reader_;
};

}  // namespace
}  // namespace olap

OlapDecoder* olap_json_decoder_create(const OlapDecoderOptions* options, OlapError* error) {
  OlapDecoder* decoder = nullptr;
  olap::guarded(error, [&] { decoder = new olap::JsonDecoder(*options); });
  return decoder;
}
