#include "engine/group/record_table.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/group/blob.h"
#include "engine/runtime/job.h"

namespace olap {
namespace {

// A slot is 0 if empty, else a tag above the record's number plus 1. The tag comes from bits of the
// hash that choose neither the slot nor the partition.
constexpr uint32_t kNumberBits = 24;
constexpr uint32_t kNumberMask = (1U << kNumberBits) - 1;

uint32_t tag_of(uint64_t hash) {
  return static_cast<uint32_t>(hash >> 2) & ~kNumberMask;
}

// With at most a third of the slots taken, four probes in five end at the first.
constexpr uint32_t kSlotsPerRecord = 3;
// Far enough ahead to hide a miss of the L2 cache.
constexpr uint32_t kSlotLookahead = 32;
constexpr uint32_t kRecordLookahead = 16;
// Records that fit the L2 cache need no prefetching.
constexpr size_t kCachedBytes = size_t{512} << 10;

}  // namespace

States RecordTable::find_or_add(const States& keys, Arena& scratch) {
  reserve(size_ + keys.size, scratch);
  auto* hashes = scratch.allocate<uint64_t>(keys.size + kSlotLookahead);
  layout_.key.hash(keys, hashes);
  std::fill_n(hashes + keys.size, kSlotLookahead, 0);
  auto* offsets = scratch.allocate<uint32_t>(keys.size);
  const uint32_t words = layout_.key.has_blobs() ? 0 : layout_.key.plain_words();
  if (words == 1) {
    probe<1>(keys, hashes, offsets);
  } else if (words == 2) {
    probe<2>(keys, hashes, offsets);
  } else {
    probe<0>(keys, hashes, offsets);
  }
  return {records_.as<int64_t>(), offsets, keys.size, &blobs_};
}

// kPlainWords is 0 for keys of any other width, and for keys with blobs.
template <uint32_t kPlainWords>
void RecordTable::probe(const States& keys, const uint64_t* hashes, uint32_t* offsets) {
  const States rows = keys;
  const uint32_t plain_words = kPlainWords != 0 ? kPlainWords : layout_.key.plain_words();
  const uint32_t stride = layout_.words;
  const uint32_t mask = slot_mask_;
  auto* const slots = slots_.as<uint32_t>();
  auto* const records = records_.as<int64_t>();
  const bool prefetch_records = size_t{size_} * stride * sizeof(int64_t) > kCachedBytes;
  uint32_t size = size_;

  const auto same_key = [&](const int64_t* record, const int64_t* key) {
    int64_t difference = 0;
    for (uint32_t word = 0; word < plain_words; ++word) {
      difference |= record[word] ^ key[word];
    }
    return difference == 0 && (kPlainWords != 0 || same_blobs(record, key));
  };

  for (uint32_t row = 0; row < rows.size; ++row) {
    __builtin_prefetch(slots + (hashes[row + kSlotLookahead] & mask));
    if (prefetch_records) {
      const uint32_t ahead = slots[hashes[row + kRecordLookahead] & mask] & kNumberMask;
      __builtin_prefetch(records + size_t{ahead} * stride - stride);
    }
    const int64_t* key = rows[row];
    const uint32_t tag = tag_of(hashes[row]);
    for (uint32_t place = hashes[row] & mask;; place = (place + 1) & mask) {
      const uint32_t slot = slots[place];
      if (slot == 0) {
        offsets[row] = size * stride;
        std::copy_n(key, plain_words, records + size_t{size} * stride);
        if constexpr (kPlainWords == 0) {
          copy_blobs(records + size_t{size} * stride, key);
        }
        slots[place] = tag | ++size;
        break;
      }
      const uint32_t offset = ((slot & kNumberMask) - 1) * stride;
      if ((slot & ~kNumberMask) == tag && same_key(records + offset, key)) {
        offsets[row] = offset;
        break;
      }
    }
  }
  size_ = size;
}

bool RecordTable::same_blobs(const int64_t* left, const int64_t* right) const {
  for (uint32_t word = layout_.key.plain_words(); word < layout_.key.words(); ++word) {
    if ((left[word] == 0) != (right[word] == 0) ||
        blob_bytes(left[word]) != blob_bytes(right[word])) {
      return false;
    }
  }
  return true;
}

void RecordTable::copy_blobs(int64_t* record, const int64_t* key) {
  for (uint32_t word = layout_.key.plain_words(); word < layout_.key.words(); ++word) {
    if (key[word] != 0) {
      write_blob(record[word], 0, blob_bytes(key[word]), blobs_);
    }
  }
}

void RecordTable::reserve(uint32_t count, Arena& scratch) {
  const size_t record_bytes = layout_.words * sizeof(int64_t);
  if (count > capacity_) {
    capacity_ = std::max(count, 2 * capacity_);
    Buffer grown = Buffer::zeroed(capacity_ * record_bytes);
    std::copy_n(records_.data(), size_ * record_bytes, grown.data());
    records_ = std::move(grown);
  }
  if (count * kSlotsPerRecord > slot_mask_) {
    rebuild_index(std::bit_ceil(count * kSlotsPerRecord + 1), scratch);
  }
}

void RecordTable::rebuild_index(uint32_t slot_count, Arena& scratch) {
  slots_ = Buffer();
  slots_ = Buffer::zeroed(slot_count * sizeof(uint32_t));
  slot_mask_ = slot_count - 1;
  if (size_ == 0) {
    return;
  }
  auto* const slots = slots_.as<uint32_t>();
  auto* hashes = scratch.allocate<uint64_t>(kBatchRows);
  States batch = records(0, scratch);
  for (uint32_t first = 0; first < size_; first += kBatchRows) {
    checkpoint();
    batch.base = records_.as<int64_t>() + size_t{first} * layout_.words;
    batch.size = std::min(kBatchRows, size_ - first);
    layout_.key.hash(batch, hashes);
    for (uint32_t row = 0; row < batch.size; ++row) {
      uint32_t place = hashes[row] & slot_mask_;
      while (slots[place] != 0) {
        place = (place + 1) & slot_mask_;
      }
      slots[place] = tag_of(hashes[row]) | (first + row + 1);
    }
  }
}

States RecordTable::records(uint32_t first, Arena& scratch) {
  const uint32_t count = std::min(kBatchRows, size_ - first);
  return {records_.as<int64_t>() + size_t{first} * layout_.words,
          adjacent_offsets(count, layout_.words, scratch), count, &blobs_};
}

size_t RecordTable::bytes() const {
  return size_ * (layout_.words * sizeof(int64_t) + kSlotsPerRecord * sizeof(uint32_t)) +
         blobs_.used();
}

void RecordTable::clear() {
  if (size_ > 0) {
    std::memset(records_.data(), 0, size_t{size_} * layout_.words * sizeof(int64_t));
    std::memset(slots_.data(), 0, slots_.size());
    blobs_.reset();
    size_ = 0;
  }
}

}  // namespace olap
