#include "engine/scan/counters.h"

#include <algorithm>
#include <functional>

#include "engine/segment/column.h"

namespace olap {

void ScanCounters::start_segment(uint32_t row_count) {
  ++segments_started;
  pages_started += (row_count + kPageRows - 1) / kPageRows;
}

void ScanCounters::note(uint32_t index, int column) {
  index_uses.resize(std::max<size_t>(index_uses.size(), column + 1));
  index_uses[column] |= index;
}

ScanCounters& ScanCounters::operator+=(const ScanCounters& other) {
  std::ranges::transform(pruned, other.pruned, pruned.begin(), std::plus());
  segments_started += other.segments_started;
  segments_matched += other.segments_matched;
  rows_passed += other.rows_passed;
  pages_started += other.pages_started;
  pages_visited += other.pages_visited;
  star_tree_segments += other.star_tree_segments;
  star_tree_records += other.star_tree_records;
  entries_in_filter += other.entries_in_filter;
  entries_after_filter += other.entries_after_filter;
  encoded_bytes += other.encoded_bytes;
  index_uses.resize(std::max(index_uses.size(), other.index_uses.size()));
  std::ranges::transform(other.index_uses, index_uses, index_uses.begin(), std::bit_or());
  return *this;
}

}  // namespace olap
