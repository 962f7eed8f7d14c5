// Sorting rows in memory.
#pragma once

#include <cstdint>
#include <span>

#include "engine/sort/row_format.h"

namespace olap {

struct SortEntry {
  uint64_t rank;  // the sort's own
  const char* row;
};

// Rows that are visited in sorted order are scattered: they are fetched this many entries ahead.
inline constexpr size_t kPrefetchDistance = 16;

// Puts the first `wanted` rows in order, and the others behind them. Takes as much memory again as
// the entries do.
void sort_rows(const RowFormat& format, std::span<SortEntry> entries, size_t wanted);

// A row with a lesser prefix comes first; equal prefixes say nothing.
uint64_t key_prefix(const RowFormat& format, const char* row);

}  // namespace olap
