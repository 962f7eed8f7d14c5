// Merges groups of one text key that lie in arrays over segments' sorted dictionaries.
//
// A range of texts is a slice of each array. So the groups are merged range by range, in a table
// that fits the processor's cache, and are neither partitioned nor copied first.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/group/array_table.h"

namespace olap {

class DictionaryMerge {
 public:
  // The groups of one range, for one thread.
  class Range {
   public:
    [[nodiscard]] bool is_read() const { return read_ == texts_.size(); }
    // The next groups' states, with their keys.
    States read(Vector& keys, Arena& scratch);

   private:
    friend class DictionaryMerge;

    void clear(size_t most_groups, uint32_t state_words);
    // NULL is a text without an address.
    States find_or_add(std::span<const std::string_view> texts, Arena& scratch);

    std::vector<std::string_view> texts_;
    std::vector<uint64_t> slots_;  // 0, or a hash's upper half above the group's number plus 1
    std::vector<int64_t> states_;
    Arena blobs_;
    uint32_t state_words_ = 0;
    uint32_t read_ = 0;
  };

  // True if the array is of that kind, and too large for a hash table to stay in the cache.
  static bool suits(const ArrayTable& array);

  DictionaryMerge(const StateLayout& layout, std::vector<ArrayTable> arrays);

  // Before the first range: groups from elsewhere, whose texts and blobs must outlive this.
  void add(const Vector& keys, const States& groups);

  // False when no range is left. Thread-safe.
  bool merge_next(Range& range);

 private:
  struct LooseGroups {
    std::vector<std::string_view> texts;
    std::vector<int64_t> states;
  };

  [[nodiscard]] uint32_t first_code(const ArrayTable& array, size_t range) const;
  void merge_slice(ArrayTable& array, uint32_t next, uint32_t end, Range& range,
                   Arena& scratch) const;
  void merge_loose(LooseGroups& groups, Range& range, Arena& scratch) const;

  const StateLayout& layout_;
  std::vector<ArrayTable> arrays_;
  std::vector<std::string_view> starts_;  // of the ranges after the first, which has NULL too
  std::vector<LooseGroups> loose_;        // for each range
  std::atomic<size_t> next_range_{0};
};

}  // namespace olap
