#include "engine/scan/segment_work.h"

#include <algorithm>

#include "engine/index/posting.h"

namespace olap {
namespace {

// Listing looks into the index anew for each range.
constexpr size_t kMaxListedRanges = 64;

// Guesses, in nanoseconds, for each row: of a residual filter, and of the operators above when the
// rows are decoded or are fetched.
constexpr double kResidualCost = 5;
constexpr double kDenseRowCost = 2;
constexpr double kSparseRowCost = 10;

bool is_needed(const Residual& residual, std::span<const int> unchecked_columns) {
  const std::vector<int>& columns = residual.translated->columns;
  return !residual.translated->complete_with_indexes ||
         std::ranges::find_first_of(columns, unchecked_columns) != columns.end();
}

}  // namespace

SegmentWork::SegmentWork(const ScanSetup& setup, const OlapSegment& segment, ScanCounters& counters)
    : segment_(*setup.scan->table, segment),
      deleted_(segment.deleted),
      position_(&segment - setup.scan->segments),
      selection_(
          select_rows(segment_, setup.translation.predicate, setup.scan->use_indexes, counters)) {
  if (selection_.pruned || selection_.ranges.empty()) {
    return;
  }
  for (const Residual& residual : setup.residuals) {
    if (is_needed(residual, selection_.unchecked_columns)) {
      residuals_.push_back(residual.expression.get());
    }
  }
  estimate();
  cut_morsels(setup);
}

void SegmentWork::estimate() {
  const FilterEstimate filter =
      selection_.filter != nullptr ? selection_.filter->estimate() : FilterEstimate{};
  const double rows = count_rows(selection_.ranges);
  const double passing = rows * filter.selectivity;
  origin_ = {new_origin_id(), static_cast<uint64_t>(passing) + 1};
  lists_rows_ = filter.listed && *filter.listed <= kMaxListedShare &&
                selection_.ranges.size() <= kMaxListedRanges;
  cost_ = rows * (lists_rows_ ? *filter.listed * kFetchCost : filter.cost);
  cost_ += passing * (filter.selectivity <= kMaxListedShare ? kSparseRowCost : kDenseRowCost);
  cost_ += passing * kResidualCost * static_cast<double>(residuals_.size());
}

void SegmentWork::cut_morsels(const ScanSetup& setup) {
  const RowRanges& ranges = selection_.ranges;
  if (setup.top && !lists_rows_) {
    morsels_ = setup.top->order_pages(segment_, ranges);
    return;
  }
  uint32_t size = kContainerRows;
  if (lists_rows_) {
    const double listed = *selection_.filter->estimate().listed;
    while (size < segment_.row_count() && 2 * size * listed <= kListedRowsPerMorsel) {
      size *= 2;
    }
  }
  for (const RowRange& range : ranges) {
    const uint32_t covered = morsels_.empty() ? 0 : morsels_.back().end;
    for (uint32_t first = std::max(covered, range.begin / size * size); first < range.end;
         first += size) {
      morsels_.push_back({first, std::min(first + size, segment_.row_count())});
    }
  }
}

RowRange SegmentWork::claim() {
  const size_t index = claimed_.fetch_add(1, std::memory_order_relaxed);
  return index < morsels_.size() ? morsels_[index] : RowRange{};
}

size_t SegmentWork::morsels_left() const {
  return morsels_.size() - std::min(morsels_.size(), claimed_.load(std::memory_order_relaxed));
}

}  // namespace olap
