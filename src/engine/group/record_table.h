// A hash table of records, for one thread.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/group/record_layout.h"

namespace olap {

// The records lie next to each other in the order of their arrival. An open-addressing index finds
// them: each slot has a record's number and a few bits of its hash, so that most probes for another
// key never touch the record.
class RecordTable {
 public:
  static constexpr uint32_t kMaxRecords = (1U << 24) - 2 * kBatchRows;

  explicit RecordTable(const RecordLayout& layout) : layout_(layout) {}

  // The table's record for each key, added with an empty state if it is new. Valid until the next
  // call.
  States find_or_add(const States& keys, Arena& scratch);

  [[nodiscard]] uint32_t size() const { return size_; }
  // Up to kBatchRows of the records, from that number on.
  States records(uint32_t first, Arena& scratch);

  // What the present records need; the table may hold up to twice as much.
  [[nodiscard]] size_t bytes() const;

  // Keeps the memory.
  void clear();

 private:
  void reserve(uint32_t count, Arena& scratch);
  void rebuild_index(uint32_t slot_count, Arena& scratch);
  template <uint32_t kPlainWords>
  void probe(const States& keys, const uint64_t* hashes, uint32_t* offsets);
  [[nodiscard]] bool same_blobs(const int64_t* left, const int64_t* right) const;
  void copy_blobs(int64_t* record, const int64_t* key);

  const RecordLayout& layout_;
  Buffer records_;  // zero past the last record
  Buffer slots_;
  Arena blobs_;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;
  uint32_t slot_mask_ = 0;
};

}  // namespace olap
