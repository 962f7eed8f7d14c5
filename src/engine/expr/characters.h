// Counting characters, which are either UTF-8 sequences or single bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace olap {

class Characters {
 public:
  explicit Characters(bool utf8) : utf8_(utf8) {}

  [[nodiscard]] size_t count(std::string_view text) const {
    if (!utf8_) {
      return text.size();
    }
    constexpr uint64_t kLowBits = 0x0101010101010101;
    size_t continuations = 0;
    size_t at = 0;
    for (; at + sizeof(uint64_t) <= text.size(); at += sizeof(uint64_t)) {
      uint64_t bytes = 0;
      std::memcpy(&bytes, text.data() + at, sizeof bytes);
      continuations += (((bytes >> 7) & ~(bytes >> 6) & kLowBits) * kLowBits) >> 56;
    }
    return text.size() - continuations - std::count_if(text.begin() + at, text.end(), continues);
  }

  // The offset `count` characters after `at`, or npos if the text ends before that.
  [[nodiscard]] size_t forward(std::string_view text, size_t at, size_t count) const {
    if (count > text.size() - at) {
      return std::string_view::npos;
    }
    if (!utf8_) {
      return at + count;
    }
    for (; count > 0 && at < text.size(); --count) {
      do {
        ++at;
      } while (at < text.size() && continues(text[at]));
    }
    return count == 0 ? at : std::string_view::npos;
  }

  // The offset of the last `count` characters, or npos if there are fewer.
  [[nodiscard]] size_t backward(std::string_view text, size_t count) const {
    size_t at = text.size();
    for (; count > 0 && at > 0; --count) {
      do {
        --at;
      } while (utf8_ && at > 0 && continues(text[at]));
    }
    return count == 0 ? at : std::string_view::npos;
  }

  // Without the first or last `count` characters, or all that there are.
  [[nodiscard]] std::string_view drop_first(std::string_view text, size_t count) const {
    return text.substr(std::min(forward(text, 0, count), text.size()));
  }
  [[nodiscard]] std::string_view drop_last(std::string_view text, size_t count) const {
    const size_t end = backward(text, count);
    return text.substr(0, end == std::string_view::npos ? 0 : end);
  }

 private:
  static bool continues(char byte) { return (byte & 0xC0) == 0x80; }

  bool utf8_;
};

}  // namespace olap
