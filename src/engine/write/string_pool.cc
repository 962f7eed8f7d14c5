#include "engine/write/string_pool.h"

#include <xxhash.h>

#include <limits>

#include "engine/runtime/error.h"
#include "engine/write/cancellable_loop.h"

namespace olap {

uint32_t StringPool::prepare(std::string_view text) const {
  const auto hash = static_cast<uint32_t>(XXH3_64bits(text.data(), text.size()));
  if (slot_count_ > 0) {
    __builtin_prefetch(slots_.as<Slot>() + (hash & (slot_count_ - 1)));
  }
  return hash;
}

uint32_t StringPool::intern(std::string_view text, uint32_t hash) {
  if (size_ >= slot_count_ / 8 * 5) {
    grow_slots();
  }
  for (uint32_t probe = hash;; ++probe) {
    Slot& slot = slots_.as<Slot>()[probe & (slot_count_ - 1)];
    if (slot.id == 0) {
      slot = {hash, add(text)};
      return slot.id;
    }
    if (slot.hash == hash && (*this)[slot.id] == text) {
      return slot.id;
    }
  }
}

void StringPool::grow_slots() {
  const uint32_t count = std::max<uint32_t>(8, slot_count_ * 2);
  Buffer larger = Buffer::zeroed(count * sizeof(Slot));
  for_each_index(slot_count_, [&](size_t old) {
    const Slot slot = slots_.as<Slot>()[old];
    if (slot.id != 0) {
      uint32_t probe = slot.hash;
      while (larger.as<Slot>()[probe & (count - 1)].id != 0) {
        ++probe;
      }
      larger.as<Slot>()[probe & (count - 1)] = slot;
    }
  });
  slots_ = std::move(larger);
  slot_count_ = count;
}

uint32_t StringPool::add(std::string_view text) {
  if (text_bytes_ + text.size() > std::numeric_limits<uint32_t>::max()) {
    throw Error(sqlstate::kProgramLimit, "a column of one segment holds more than 4 GB of text");
  }
  text_.reserve(text_bytes_, text_bytes_ + text.size());
  ends_.reserve(size_ == 0 ? 0 : size_ + 1, size_ + 2);
  std::ranges::copy(text, text_.data() + text_bytes_);
  ends_[size_] = text_bytes_;
  text_bytes_ += text.size();
  ends_[++size_] = text_bytes_;
  return size_;
}

}  // namespace olap
