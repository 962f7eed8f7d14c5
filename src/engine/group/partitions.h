// Records split by the bits of their hash, in memory or in a file, for one thread to write.
//
// All records of a key land in one partition, so the partitions can be merged one at a time, in
// parallel, and in a table that fits the processor's cache.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "engine/group/record_layout.h"
#include "engine/runtime/spill_file.h"

namespace olap {

// A spill file that is created by its first use.
using LazyFile = std::optional<SpillFile>;

class Partitions {
 public:
  static constexpr uint32_t kBits = 8;
  static constexpr uint32_t kCount = 1U << kBits;
  // A partition that is too large is split again at the next level, by other bits.
  static constexpr uint32_t kMaxLevel = 3;

  Partitions(const RecordLayout& layout, uint32_t level, LazyFile& file)
      : layout_(layout), level_(level), file_(file) {}

  // Copies the records and their blobs.
  void add(const States& records, Arena& scratch);

  [[nodiscard]] uint32_t level() const { return level_; }
  [[nodiscard]] size_t bytes_in_memory() const { return memory_.reserved(); }
  [[nodiscard]] bool has_spilled() const { return has_spilled_; }
  // Moves all that is in memory to the file.
  void spill();

  // Once writing has ended: calls `visit` with the partition's records, which are valid during the
  // call. Each partition can be read once; different ones by different threads at the same time.
  void read(uint32_t number, const std::function<void(const States&)>& visit);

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
  void add_plain(const States& records, const uint64_t* hashes);
  void add_with_blobs(const States& records, const uint64_t* hashes);
  [[nodiscard]] uint32_t shift() const { return 64 - kBits * (level_ + 1); }
  void start_block(uint32_t number, size_t least_words);
  void end_block(uint32_t number);
  void visit_block(Block block, uint32_t* offsets,
                   const std::function<void(const States&)>& visit) const;

  const RecordLayout& layout_;
  uint32_t level_;
  LazyFile& file_;
  bool has_spilled_ = false;
  Arena memory_;
  std::array<Cursor, kCount> cursors_{};
  std::array<Partition, kCount> partitions_;
};

}  // namespace olap
