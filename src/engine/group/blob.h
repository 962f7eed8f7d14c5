// Bytes of any length in a record. The record's word points to them, or is 0 for none.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <string_view>

#include "engine/runtime/error.h"
#include "engine/runtime/memory.h"

namespace olap {

// The bytes follow it. An arena that holds blobs holds nothing else, which keeps them aligned.
struct Blob {
  uint32_t size;
  uint32_t capacity;

  static size_t words_for(size_t bytes) { return 1 + (bytes + 7) / 8; }
  char* data() { return reinterpret_cast<char*>(this + 1); }
};

inline Blob* blob_at(int64_t word) {
  return std::bit_cast<Blob*>(word);
}

inline std::string_view blob_bytes(int64_t word) {
  Blob* blob = blob_at(word);
  return blob != nullptr ? std::string_view(blob->data(), blob->size) : std::string_view();
}

// Makes room for `capacity` bytes, and keeps those that are there.
inline Blob& reserve_blob(int64_t& word, size_t capacity, Arena& arena) {
  if (word == 0 || blob_at(word)->capacity < capacity) {
    if (capacity > std::numeric_limits<int32_t>::max()) {
      throw Error(sqlstate::kProgramLimit, "the state of an aggregate is larger than 2 GB");
    }
    const std::string_view old = blob_bytes(word);
    const size_t words = Blob::words_for(capacity);
    auto* blob = new (arena.allocate_text(words * 8))
        Blob{static_cast<uint32_t>(old.size()), static_cast<uint32_t>((words - 1) * 8)};
    std::ranges::copy(old, blob->data());
    word = std::bit_cast<int64_t>(blob);
  }
  return *blob_at(word);
}

// Replaces the bytes from `offset` on. Grows by doubling, so that repeated writes waste little.
inline void write_blob(int64_t& word, size_t offset, std::string_view bytes, Arena& arena) {
  const size_t size = offset + bytes.size();
  const size_t held = word != 0 ? blob_at(word)->capacity : 0;
  Blob& blob = reserve_blob(word, size > held ? std::max(size, 2 * held) : size, arena);
  std::ranges::copy(bytes, blob.data() + offset);
  blob.size = static_cast<uint32_t>(size);
}

inline void append_to_blob(int64_t& word, std::string_view bytes, Arena& arena) {
  write_blob(word, blob_bytes(word).size(), bytes, arena);
}

}  // namespace olap
