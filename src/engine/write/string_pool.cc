#include "engine/write/string_pool.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <limits>

#include "engine/runtime/error.h"
#include "engine/segment/cancellable_loop.h"

namespace olap {
namespace {

// A pool with fewer strings is in the processor's cache.
constexpr uint32_t kLeastPrefetchedSize = 4096;

uint32_t hash_of(std::string_view text) {
  return XXH3_64bits_withSeed(text.data(), text.size(), hash_seed());
}

}  // namespace

uint32_t StringPool::intern(std::string_view text) {
  return find_or_add(text, hash_of(text));
}

void StringPool::intern(std::span<const std::string_view> texts, uint32_t* ids) {
  std::ranges::transform(texts, ids, hash_of);
  if (size_ >= kLeastPrefetchedSize) {
    prefetch({ids, texts.size()});
  }
  for (size_t i = 0; i < texts.size(); ++i) {
    ids[i] = find_or_add(texts[i], ids[i]);
  }
}

// A lookup takes three dependent loads. Each is started for all strings before the next.
void StringPool::prefetch(std::span<const uint32_t> hashes) const {
  for (const uint32_t hash : hashes) {
    start_fetch(&slot_at(hash));
  }
  std::array<uint32_t, kGroupSize> found;
  size_t count = 0;
  for (const uint32_t hash : hashes) {
    uint32_t probe = hash;
    while (slot_at(probe).id != 0 && slot_at(probe).hash != hash) {
      ++probe;
    }
    found[count] = slot_at(probe).id;
    prefetch_place(found[count]);
    count += found[count] != 0 ? 1 : 0;
  }
  for (size_t i = 0; i < count; ++i) {
    prefetch_text(found[i]);
    prefetch_text(found[i], (*this)[found[i]].size());
  }
}

uint32_t StringPool::find_or_add(std::string_view text, uint32_t hash) {
  if (size_ >= slot_count_ / 8 * 5) {
    grow_slots();
  }
  for (uint32_t probe = hash;; ++probe) {
    Slot& slot = slot_at(probe);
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
  text_.reserve(text_bytes_ + text.size());
  ends_.reserve(size_ + 2);
  std::ranges::copy(text, text_.data() + text_bytes_);
  ends_[size_] = text_bytes_;
  text_bytes_ += text.size();
  ends_[++size_] = text_bytes_;
  return size_;
}

}  // namespace olap
