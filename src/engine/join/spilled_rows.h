// Rows in a temporary file, in partitions by the hash of their keys.
#pragma once

#include <array>
#include <mutex>
#include <span>
#include <vector>

#include "engine/runtime/growing_array.h"
#include "engine/runtime/spill_file.h"
#include "engine/values/shape.h"

namespace olap {

class SpilledRows {
 public:
  static constexpr uint32_t kPartitions = 64;

  // Up to kBatchRows rows.
  struct Chunk {
    uint64_t offset;
    size_t bytes;
    uint32_t rows;
  };

  // One for each thread.
  class Writer {
   public:
    // Rows with equal keys get the same partition, whichever of the types that pair they have.
    Writer(SpilledRows& rows, std::span<const Shape> key_shapes);

    void add(const OlapValue* keys, const OlapValue* row);
    // Must follow the last row.
    void flush();

   private:
    struct Pending {
      GrowingArray<char> bytes;
      size_t size = 0;
      uint32_t rows = 0;
    };

    void flush(uint32_t partition);

    SpilledRows& rows_;
    std::span<const Shape> key_shapes_;
    size_t chunk_bytes_;
    std::vector<OlapValue> canonical_;
    std::array<Pending, kPartitions> pending_;
  };

  explicit SpilledRows(size_t width) : width_(width) {}

  // These two are for when all writers are flushed.
  [[nodiscard]] std::span<const Chunk> chunks(uint32_t partition) const {
    return chunks_[partition];
  }
  const OlapValue* read(const Chunk& chunk, Arena& arena) const;

 private:
  size_t width_;
  SpillFile file_;
  std::mutex mutex_;
  std::array<std::vector<Chunk>, kPartitions> chunks_;
};

}  // namespace olap
