// Binary messages are rewritten as JSON, so that paths, arrays and conversions exist only once.
#pragma once

#include <charconv>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

namespace olap {

// Throws BadMessage for a message that is nested too deeply or unfolds too far: a few bytes can
// stand for any number of nulls.
class JsonWriter {
 public:
  void start(size_t message_bytes);
  [[nodiscard]] std::string_view text() const { return text_; }

  // Counts work that leaves no text, in bytes.
  void spend(size_t bytes) {
    spent_ += bytes;
    if (spent_ + text_.size() > allowance_) {
      throw_too_large();
    }
  }

  // Around each level of the message, whether it is written or not.
  void descend();
  void ascend() { --depth_; }

  // Before each member or element.
  void next() {
    spend(0);
    if (text_.back() != '{' && text_.back() != '[') {
      text_ += ',';
    }
  }
  void key(std::string_view name) {
    next();
    string(name);
    text_ += ':';
  }

  void raw(char json) { text_ += json; }
  void raw(std::string_view json) { text_ += json; }
  void string(std::string_view content);
  void bytes(std::string_view content);

  template <typename Number>
  void number(Number value) {
    if constexpr (std::is_floating_point_v<Number>) {
      if (!std::isfinite(value)) {
        string(std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
        return;
      }
    }
    char digits[32];
    text_.append(digits, std::to_chars(digits, std::end(digits), value).ptr - digits);
  }

 private:
  [[noreturn]] void throw_too_large() const;
  void escape(std::string_view content);

  std::string text_;
  size_t allowance_ = 0;
  size_t spent_ = 0;
  int depth_ = 0;
};

}  // namespace olap
