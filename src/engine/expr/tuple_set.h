// Numbers distinct tuples of values from 0, in the order of their arrival.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>

#include "engine/runtime/memory.h"
#include "engine/values/shape.h"

namespace olap {

// Each tuple has `width` values that identify it, then `extra` that are merely kept.
class TupleSet {
 public:
  static constexpr uint32_t kAbsent = std::numeric_limits<uint32_t>::max();

  explicit TupleSet(size_t width, size_t extra = 0) : width_(width), stride_(width + extra) {}

  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] size_t memory() const { return slots_.size() + values_.size() + text_.reserved(); }
  // Valid until the next insertion, but its bytes for as long as the set.
  [[nodiscard]] const OlapValue* tuple(uint32_t number) const {
    return values_.as<OlapValue>() + number * stride_;
  }

  [[nodiscard]] uint32_t hash_of(const OlapValue* tuple) const;
  // Ahead of a look-up in a set that is too large for the processor's caches.
  void prefetch(uint32_t hash) const {
    __builtin_prefetch(slots_.as<Slot>() + (size_ == 0 ? 0 : hash & (capacity_ * 2 - 1)));
  }

  [[nodiscard]] uint32_t find(const OlapValue* tuple, uint32_t hash) const;
  // The tuple's number. A new one is copied, with its bytes and its extra values.
  uint32_t insert(const OlapValue* tuple, uint32_t hash, const OlapValue* extra = nullptr);
  uint32_t insert(const OlapValue* tuple) { return insert(tuple, hash_of(tuple)); }

 private:
  struct Slot {
    uint32_t hash;
    uint32_t successor;  // the tuple's number plus 1; 0 in an empty slot
  };

  [[nodiscard]] Slot& slot_of(const OlapValue* tuple, uint32_t hash) const;
  void grow();

  size_t width_;
  size_t stride_;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;  // half the slots
  Buffer slots_;
  Buffer values_;
  Arena text_;
};

}  // namespace olap
