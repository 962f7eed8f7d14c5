// Records split by the bits of their hash, for one thread to write.
//
// All records of a key land in one partition, so the partitions can be merged one at a time, in
// parallel, and in a table that fits the processor's cache.
#pragma once

#include <cstdint>
#include <memory>

#include "engine/group/partition_store.h"
#include "engine/group/squeezer.h"

namespace olap {

class Partitions {
 public:
  // A partition that is too large is split again at the next level, by other bits.
  static constexpr uint32_t kMaxLevel = 2;

  Partitions(const RecordLayout& layout, uint32_t level, LazyFile& file)
      : layout_(layout),
        level_(level),
        file_(file),
        whole_(layout.words, layout.blob_words, file) {}

  // Copies the records and their blobs. Those of single rows are mostly zero bits, and are kept
  // without them.
  void add(const States& records, bool single_rows, Arena& scratch);

  [[nodiscard]] uint32_t level() const { return level_; }
  [[nodiscard]] size_t bytes_in_memory() const;
  [[nodiscard]] bool has_spilled() const { return has_spilled_; }
  // Moves all that is in memory to the file.
  void spill();

  // As PartitionStore::read. It resets `scratch` before each call of `visit`.
  void read(uint32_t number, Arena& scratch, const PartitionStore::Visit& visit);

 private:
  struct Squeezed {
    Squeezed(const Squeezer& how, LazyFile& file) : squeezer(how), store(how.words(), {}, file) {}

    Squeezer squeezer;
    PartitionStore store;
  };

  const RecordLayout& layout_;
  uint32_t level_;
  LazyFile& file_;
  bool has_spilled_ = false;
  bool tried_squeezing_ = false;
  PartitionStore whole_;
  std::unique_ptr<Squeezed> squeezed_;
};

}  // namespace olap
