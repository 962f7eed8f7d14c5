#include "engine/group/partition_store.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>

#include "engine/group/blob.h"
#include "engine/group/kernels.h"
#include "engine/runtime/job.h"

namespace olap {
namespace {

// Blocks grow with the data, so that the unused ends of all partitions stay a small part of it.
constexpr size_t kLeastBlockWords = 64;
constexpr size_t kMostBlockWords = 4096;
constexpr size_t kMostExtentWords = 32768;
// The processor does not follow this many streams of writes by itself.
constexpr size_t kWriteAheadWords = 16;

}  // namespace

void PartitionStore::add(const States& records, const uint64_t* numbers) {
  if (!blob_words_.empty()) {
    add_with_blobs(records, numbers);
    return;
  }
  switch (words_) {
    case 1:
      return add_plain<1>(records, numbers);
    case 2:
      return add_plain<2>(records, numbers);
    case 3:
      return add_plain<3>(records, numbers);
    case 4:
      return add_plain<4>(records, numbers);
    default:
      return add_plain<0>(records, numbers);
  }
}

// kWords is 0 for records of any other width.
template <uint32_t kWords>
void PartitionStore::add_plain(const States& records, const uint64_t* numbers) {
  const States rows = records;
  const uint32_t words = kWords != 0 ? kWords : words_;
  for (uint32_t row = 0; row < rows.size; ++row) {
    const uint32_t number = numbers[row];
    if (cursors_[number].end - cursors_[number].next < words) {
      start_block(number, words);
    }
    int64_t* const next = cursors_[number].next;
    cursors_[number].next = next + words;
    __builtin_prefetch(next + kWriteAheadWords, 1);
    std::memcpy(next, rows[row], words * sizeof(int64_t));
  }
}

void PartitionStore::add_with_blobs(const States& records, const uint64_t* numbers) {
  for (uint32_t row = 0; row < records.size; ++row) {
    const int64_t* record = records[row];
    size_t words = words_;
    for (const uint32_t word : blob_words_) {
      words += record[word] != 0 ? Blob::words_for(blob_at(record[word])->size) : 0;
    }
    const uint32_t number = numbers[row];
    Cursor& cursor = cursors_[number];
    if (static_cast<size_t>(cursor.end - cursor.next) < words) {
      start_block(number, words);
    }
    __builtin_prefetch(cursor.next + words + kWriteAheadWords, 1);
    cursor.next = std::copy_n(record, words_, cursor.next);
    for (const uint32_t word : blob_words_) {
      if (Blob* blob = blob_at(record[word])) {
        const size_t blob_words = Blob::words_for(blob->size);
        std::memcpy(cursor.next, blob, blob_words * sizeof(int64_t));
        cursor.next += blob_words;
      }
    }
  }
}

void PartitionStore::start_block(uint32_t number, size_t least_words) {
  end_block(number);
  const size_t share = memory_.reserved() / sizeof(int64_t) / (size_t{kPartitionCount} * 8);
  const size_t words = std::max(least_words, std::clamp(share, kLeastBlockWords, kMostBlockWords));
  auto* start = memory_.allocate<int64_t>(words);
  partitions_[number].blocks.push_back({start, 0});
  cursors_[number] = {start, start + words};
}

void PartitionStore::end_block(uint32_t number) {
  if (cursors_[number].next != nullptr) {
    Block& block = partitions_[number].blocks.back();
    block.words = cursors_[number].next - block.start;
    cursors_[number] = {};
  }
}

void PartitionStore::spill() {
  if (!file_) {
    file_.emplace();
  }
  std::vector<std::string_view> pieces;
  for (uint32_t number = 0; number < kPartitionCount; ++number) {
    end_block(number);
    Partition& partition = partitions_[number];
    size_t words = 0;
    for (const Block& block : partition.blocks) {
      pieces.emplace_back(reinterpret_cast<const char*>(block.start),
                          block.words * sizeof(int64_t));
      words += block.words;
      if (words >= kMostExtentWords || &block == &partition.blocks.back()) {
        checkpoint();
        partition.extents.push_back({file_->append(pieces), std::exchange(words, 0)});
        pieces.clear();
      }
    }
    partition.blocks.clear();
  }
  memory_ = Arena();
}

void PartitionStore::read(uint32_t number, const Visit& visit) {
  end_block(number);
  const Partition partition = std::move(partitions_[number]);
  std::array<uint32_t, kBatchRows> offsets;  // NOLINT(*-member-init): filled before each use
  for (const Block& block : partition.blocks) {
    visit_block(block, offsets.data(), visit);
  }
  Buffer loaded;
  for (const Extent& extent : partition.extents) {
    const size_t bytes = extent.words * sizeof(int64_t);
    if (loaded.size() < bytes) {
      loaded = Buffer(std::bit_ceil(bytes));
    }
    file_.value().read(extent.file_offset, loaded.data(), bytes);
    visit_block({loaded.as<int64_t>(), extent.words}, offsets.data(), visit);
  }
}

// Points each record's blob words at the blobs that follow it.
void PartitionStore::visit_block(Block block, uint32_t* offsets, const Visit& visit) const {
  const uint32_t stride = words_;
  for (uint32_t at = 0; at < block.words;) {
    const uint32_t first = at;
    uint32_t count = 0;
    if (blob_words_.empty()) {
      count = std::min<size_t>(kBatchRows, (block.words - at) / stride);
      group_kernels::count_in_steps(count, stride, offsets);
      at += count * stride;
    }
    for (; count < kBatchRows && at < block.words; ++count) {
      int64_t* record = block.start + at;
      offsets[count] = at - first;
      at += stride;
      for (const uint32_t word : blob_words_) {
        if (record[word] != 0) {
          record[word] = std::bit_cast<int64_t>(block.start + at);
          at += Blob::words_for(blob_at(record[word])->size);
        }
      }
    }
    checkpoint();
    visit({block.start + first, offsets, count, nullptr});
  }
}

}  // namespace olap
