// The bytes of numbered partitions of records, in memory or in a file.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "engine/group/accumulator.h"
#include "engine/runtime/spill_file.h"

namespace olap {

// A spill file that is created by its first use.
using LazyFile = std::optional<SpillFile>;

inline constexpr uint32_t kPartitionBits = 9;
inline constexpr uint32_t kPartitionCount = 1U << kPartitionBits;

// For one thread to write.
class PartitionStore {
 public:
  using Visit = std::function<void(const States&)>;

  // A record has `words` words, of which those in `blob_words` are blobs.
  PartitionStore(uint32_t words, std::span<const uint32_t> blob_words, LazyFile& file)
      : words_(words), blob_words_(blob_words), file_(file) {}

  // Copies each record, with its blobs, to the partition of its number.
  void add(const States& records, const uint64_t* numbers);

  [[nodiscard]] size_t bytes_in_memory() const { return memory_.reserved(); }
  // Moves all that is in memory to the file.
  void spill();

  // Once writing has ended: calls `visit` with the partition's records, which are valid during the
  // call. Each partition can be read once; different ones by different threads at the same time.
  void read(uint32_t number, const Visit& visit);

 private:
  // Whole records, each followed by its blobs, so that the words mean the same at any address.
  struct Block {
    int64_t* start;
    size_t words;
  };
  struct Extent {
    uint64_t file_offset;
    size_t words;
  };
  struct Cursor {
    int64_t* next = nullptr;
    int64_t* end = nullptr;
  };
  struct Partition {
    std::vector<Block> blocks;  // the last one's size is in the cursor
    std::vector<Extent> extents;
  };

  template <uint32_t kWords>
  void add_plain(const States& records, const uint64_t* numbers);
  void add_with_blobs(const States& records, const uint64_t* numbers);
  void start_block(uint32_t number, size_t least_words);
  void end_block(uint32_t number);
  void visit_block(Block block, uint32_t* offsets, const Visit& visit) const;

  uint32_t words_;
  std::span<const uint32_t> blob_words_;
  LazyFile& file_;
  Arena memory_;
  std::array<Cursor, kPartitionCount> cursors_{};
  std::array<Partition, kPartitionCount> partitions_;
};

}  // namespace olap
