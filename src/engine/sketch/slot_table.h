// An open-addressing table of 64-bit slots that lies inside a sketch's bytes.
//
// The layout, in the machine's byte order and at any alignment:
//   uint32 entries, uint32 kind, the sketch's own fields, then a power of two of slots; 0 is free.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "engine/runtime/error.h"
#include "engine/runtime/raw_bytes.h"

namespace olap {

template <typename T>
void store_field(char* at, T value) {
  put_item(at, 0, value);
}

// Stored sketches hold these numbers: never change one.
enum class SketchKind : uint32_t { kHashes = 1, kRegisters = 2, kBuckets = 3 };

inline constexpr size_t kSketchKindOffset = 4;
inline constexpr size_t kSketchFieldsOffset = 8;

inline SketchKind kind_of(const char* state) {
  return item_at<SketchKind>(state + kSketchKindOffset);
}

inline void check_sketch(bool holds) {
  if (!holds) {
    throw Error(sqlstate::kDataCorrupted, "the state of an approximate aggregate is corrupt");
  }
}

// A slot's key is its bits from `kKeyShift` up. A view of bytes that it does not own.
template <SketchKind kKind, size_t kHeaderSize, int kKeyShift>
class SlotTable {
 public:
  SlotTable(char* state, size_t size) : state_(state), size_(size) {}

  // The size of a table of this many entries: at most three quarters of its slots are taken.
  static size_t size_for(size_t entries) {
    constexpr size_t kFewestSlots = 4;
    const size_t slots = std::bit_ceil(std::max((entries * 4 + 2) / 3, kFewestSlots));
    return kHeaderSize + slots * sizeof(uint64_t);
  }

  // Calls `visit` with each entry of a table that is not empty, and may be corrupt.
  template <typename Visit>
  static void read(std::string_view state, Visit visit) {
    check_sketch(state.size() > kHeaderSize && kind_of(state.data()) == kKind);
    const auto entries = item_at<uint32_t>(state.data());
    check_sketch(entries > 0 && state.size() == size_for(entries));
    uint32_t seen = 0;
    for (size_t offset = kHeaderSize; offset < state.size(); offset += sizeof(uint64_t)) {
      if (const auto slot = item_at<uint64_t>(state.data() + offset); slot != 0) {
        ++seen;
        visit(slot);
      }
    }
    check_sketch(seen == entries);
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t entries() const { return size_ == 0 ? 0 : item_at<uint32_t>(state_); }

  // The slot that has the key of `entry`, or else the free one for it. The size is not 0.
  [[nodiscard]] char* find(uint64_t entry) const {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const uint64_t key = entry >> kKeyShift;
    const size_t slots = (size_ - kHeaderSize) / sizeof(uint64_t);
    for (size_t index = (key * kGoldenRatio) >> (64 - std::countr_zero(slots));; ++index) {
      char* at = state_ + kHeaderSize + (index & (slots - 1)) * sizeof(uint64_t);
      const auto slot = item_at<uint64_t>(at);
      if (slot >> kKeyShift == key || slot == 0) {
        return at;
      }
    }
  }

  [[nodiscard]] bool contains(uint64_t entry) const {
    return size_ != 0 && item_at<uint64_t>(find(entry)) != 0;
  }

  // Adds the entry, or its bits below the key to the one that is there. There must be room.
  void insert(uint64_t entry) {
    char* at = find(entry);
    const auto slot = item_at<uint64_t>(at);
    store_field(at, entry + (slot & ((uint64_t{1} << kKeyShift) - 1)));
    store_field<uint32_t>(state_, item_at<uint32_t>(state_) + (slot == 0 ? 1 : 0));
  }

  [[nodiscard]] std::vector<uint64_t> copy_entries() const {
    std::vector<uint64_t> copies;
    if (size_ != 0) {
      copies.reserve(entries());
      read({state_, size_}, [&](uint64_t entry) { copies.push_back(entry); });
    }
    return copies;
  }

  // To a size from size_for(), which the buffer holds. The fields of a new sketch are 0.
  void grow(size_t size) {
    if (size == size_) {
      return;
    }
    const std::vector<uint64_t> copies = copy_entries();
    const size_t kept = size_ == 0 ? 0 : kHeaderSize;
    std::memset(state_ + kept, 0, size - kept);
    store_field<uint32_t>(state_, 0);
    store_field(state_ + kSketchKindOffset, kKind);
    size_ = size;
    for (const uint64_t entry : copies) {
      insert(entry);
    }
  }

 private:
  char* state_;
  size_t size_;
};

}  // namespace olap
