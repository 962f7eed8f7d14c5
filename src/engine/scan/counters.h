// What one worker of a scan has done, for EXPLAIN ANALYZE.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/abi/query.h"

namespace olap {

// Beside the bits of OlapIndexKind. The names are by bit.
inline constexpr uint32_t kSortedIndex = 1 << 8;
inline constexpr std::array kIndexUseNames{"inverted", "range", "bloom",    "text",  "trigram",
                                           "json",     "geo",   "inverted", "sorted"};

struct ScanCounters {
  std::array<int64_t, OLAP_PRUNE_CAUSES> pruned{};
  int64_t segments_started = 0;
  int64_t segments_matched = 0;  // that yielded a row
  int64_t rows_passed = 0;
  int64_t pages_started = 0;  // all those of the started segments
  int64_t pages_visited = 0;
  int64_t star_tree_segments = 0;
  int64_t star_tree_records = 0;
  int64_t entries_in_filter = 0;
  int64_t entries_after_filter = 0;
  int64_t encoded_bytes = 0;
  std::vector<uint16_t> index_uses;  // by column, a bit for each index; may end early

  void start_segment(uint32_t row_count);
  void note(uint32_t index, int column);
  ScanCounters& operator+=(const ScanCounters& other);
};

}  // namespace olap
