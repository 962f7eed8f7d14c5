#include "engine/decode/json_writer.h"

#include <algorithm>

#include "engine/decode/json_reader.h"

namespace olap {
namespace {

// In proportion to the message, so that a slice of small messages stays small too.
constexpr size_t kBaseAllowance = size_t{256} << 10;
constexpr size_t kAllowancePerByte = 256;
constexpr size_t kMaxAllowance = size_t{64} << 20;

bool needs_escape(char c) {
  return static_cast<uint8_t>(c) < ' ' || c == '"' || c == '\\';
}

}  // namespace

void JsonWriter::start(size_t message_bytes) {
  text_.clear();
  allowance_ = std::min(kBaseAllowance + kAllowancePerByte * message_bytes, kMaxAllowance);
  spent_ = 0;
  depth_ = 0;
}

void JsonWriter::throw_too_large() const {
  throw BadMessage("the message unfolds to more than " + std::to_string(allowance_) +
                   " bytes, the limit for its size");
}

void JsonWriter::descend() {
  if (++depth_ > OLAP_MAX_MESSAGE_DEPTH) {
    throw_too_deep();
  }
}

void JsonWriter::string(std::string_view content) {
  text_ += '"';
  if (std::ranges::none_of(content, [](char c) { return needs_escape(c) || (c & 0x80) != 0; })) {
    text_ += content;
  } else {
    escape(content);
  }
  text_ += '"';
  spend(0);
}

void JsonWriter::escape(std::string_view content) {
  if (!is_valid_utf8(content)) {
    throw BadMessage("a string is not UTF-8");
  }
  for (const char c : content) {
    if (!needs_escape(c)) {
      text_ += c;
    } else if (c == '"' || c == '\\') {
      (text_ += '\\') += c;
    } else {
      text_.append("\\u00").append(to_bytea_text({&c, 1}), 2);
    }
  }
}

void JsonWriter::bytes(std::string_view content) {
  text_.append("\"\\").append(to_bytea_text(content)) += '"';
  spend(0);
}

}  // namespace olap
