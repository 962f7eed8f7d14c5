// Gathers one thread's records: merged in a hash table while that pays, else partitioned.
#pragma once

#include <cstddef>
#include <memory>

#include "engine/group/partitions.h"
#include "engine/group/record_table.h"

namespace olap {

class Collector {
 public:
  // `table_bytes` is the most that its table may need. Its partitions are of that `level`.
  Collector(const RecordLayout& layout, size_t table_bytes, uint32_t level, LazyFile& file);

  // Takes the groups with these keys, and calls `fill` to add to their states. The records must
  // have empty states, and may be written to.
  template <typename Fill>
  void add(const States& keys, Arena& scratch, const Fill& fill) {
    if (bypass_rows_ > 0) {
      fill(layout_.states_of(keys));
      bypass(keys, scratch);
    } else {
      fill(layout_.states_of(table_.find_or_add(keys, scratch)));
      after_table_use(keys.size);
    }
  }

  void merge(const States& records, Arena& scratch);

  // True if the table holds all groups, each once.
  [[nodiscard]] bool is_complete() const { return partitions_ == nullptr; }
  [[nodiscard]] RecordTable& table() { return table_; }

  // Moves the table's records to the partitions, and hands these over.
  std::unique_ptr<Partitions> take_partitions();

  // Empty again, for records that agree in the hash bits of the levels before `level`.
  void restart(uint32_t level);

 private:
  void bypass(const States& records, Arena& scratch);
  void after_table_use(uint32_t rows);
  void flush_table();
  void spill_if_short_of_memory();

  const RecordLayout& layout_;
  size_t table_bytes_;
  uint32_t level_;
  LazyFile& file_;
  RecordTable table_;
  std::unique_ptr<Partitions> partitions_;
  uint64_t table_rows_ = 0;  // that went into the table since it was empty
  int64_t bypass_rows_ = 0;  // that are still to go past it
};

}  // namespace olap
