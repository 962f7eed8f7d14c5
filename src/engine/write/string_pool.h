// The distinct strings of one buffered column, numbered from 1 in order of arrival.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "engine/runtime/growing_array.h"
#include "engine/segment/page.h"

namespace olap {

// Differs between servers, so that no input can be made to collide. Nothing stored depends on it.
inline uint64_t hash_seed() {
  return reinterpret_cast<uintptr_t>(&hash_seed);
}

class StringPool {
 public:
  uint32_t intern(std::string_view text);

  // The same for several strings, whose cache misses then overlap.
  static constexpr size_t kGroupSize = 32;
  void intern(std::span<const std::string_view> texts, uint32_t* ids);

  // For a string that is about to be read: first its place, and some steps later its text.
  void prefetch_place(uint32_t id) const { start_fetch(ends_.data() + id); }
  void prefetch_text(uint32_t id, size_t offset = 0) const {
    start_fetch(text_.data() + ends_[id - 1] + offset);
  }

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

  [[nodiscard]] Slot& slot_at(uint32_t probe) const {
    return slots_.as<Slot>()[probe & (slot_count_ - 1)];
  }
  void prefetch(std::span<const uint32_t> hashes) const;
  uint32_t find_or_add(std::string_view text, uint32_t hash);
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
