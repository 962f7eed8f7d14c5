// The distinct strings of one buffered column, numbered from 1 in order of arrival.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine/write/growing_array.h"

namespace olap {

class StringPool {
 public:
  // Also starts to fetch the memory that intern() will look at.
  [[nodiscard]] uint32_t prepare(std::string_view text) const;
  // `hash` is from prepare().
  uint32_t intern(std::string_view text, uint32_t hash);
  uint32_t intern(std::string_view text) { return intern(text, prepare(text)); }

  // May be read kSimdPadding bytes past its end.
  [[nodiscard]] std::string_view operator[](uint32_t id) const {
    return {text_.data() + ends_[id - 1], ends_[id] - ends_[id - 1]};
  }

  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] size_t text_bytes() const { return text_bytes_; }
  [[nodiscard]] size_t memory() const {
    return text_bytes_ + size_ * sizeof(uint32_t) + slots_.size();
  }

 private:
  struct Slot {
    uint32_t hash;
    uint32_t id;  // 0 if it is free
  };

  void grow_slots();
  uint32_t add(std::string_view text);

  GrowingArray<char> text_;
  GrowingArray<uint32_t> ends_;
  Buffer slots_;
  uint32_t slot_count_ = 0;
  uint32_t size_ = 0;
  size_t text_bytes_ = 0;
};

}  // namespace olap
