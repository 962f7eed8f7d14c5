// Sorting rows in memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "engine/sort/row_format.h"

namespace olap {

struct SortEntry {
  uint64_t rank;  // the sort's own
  const char* row;
};

inline constexpr size_t kPrefetchDistance = 16;

// Rows that are visited in sorted order are scattered, so a loop at `index` fetches a later one.
inline void prefetch_ahead(std::span<const SortEntry> entries, size_t index) {
  constexpr size_t kUsualRowBytes = 48;
  const char* row = entries[std::min(index + kPrefetchDistance, entries.size() - 1)].row;
  __builtin_prefetch(row);
  __builtin_prefetch(row + kUsualRowBytes);
}

// Puts the first `wanted` rows in order, and the others behind them. Takes as much memory again as
// the entries do.
void sort_rows(const RowFormat& format, std::span<SortEntry> entries, size_t wanted);

// A row with a lesser prefix comes first; equal prefixes say nothing.
uint64_t key_prefix(const RowFormat& format, const char* row);

}  // namespace olap
