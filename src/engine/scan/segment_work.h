// One segment's part in a scan: its selection, cut into morsels that workers claim.
#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <vector>

#include "engine/expr/expression.h"
#include "engine/index/row_set.h"
#include "engine/scan/selection.h"
#include "engine/scan/top_bound.h"

namespace olap {

// A filter that the predicate does not settle, in all segments or in some.
struct Residual {
  const TranslatedFilter* translated;
  ExpressionPtr expression;
};

// What all of a scan's segments and workers share. It does not change once the scan is open.
struct ScanSetup {
  const OlapScan* scan = nullptr;
  Translation translation;
  std::vector<Shape> shapes;
  std::vector<Residual> residuals;
  std::optional<TopBound> top;
};

// Thread-safe.
class SegmentWork {
 public:
  SegmentWork(const ScanSetup& setup, const OlapSegment& segment, ScanCounters& counters);

  [[nodiscard]] const Segment& segment() const { return segment_; }
  [[nodiscard]] const RowSelection& selection() const { return selection_; }
  // The selection does not know of these.
  [[nodiscard]] const RowSet& deleted() const { return deleted_; }
  // Among all the segments that the scan was given.
  [[nodiscard]] int64_t position() const { return position_; }
  // What the selected rows must pass besides, in this order.
  [[nodiscard]] std::span<const Expression* const> residuals() const { return residuals_; }
  [[nodiscard]] const Origin& origin() const { return origin_; }
  // True if an index lists so few rows that going by pages would cost more.
  [[nodiscard]] bool lists_rows() const { return lists_rows_; }
  // An estimate, in nanoseconds, of selecting the rows and of what is then done with them.
  [[nodiscard]] double cost() const { return cost_; }

  // The rows of the next morsel, or none. Unless there is a threshold, they come in stored order
  // and are cut only between Roaring containers.
  RowRange claim();
  [[nodiscard]] size_t morsels_left() const;

  // Each is true for its first caller only.
  bool mark_started() { return !started_.exchange(true, std::memory_order_relaxed); }
  bool mark_matched() { return !matched_.exchange(true, std::memory_order_relaxed); }

 private:
  void estimate();
  void cut_morsels(const ScanSetup& setup);

  Segment segment_;
  RowSet deleted_;
  int64_t position_;
  RowSelection selection_;
  std::vector<const Expression*> residuals_;
  Origin origin_;
  bool lists_rows_ = false;
  double cost_ = 0;
  RowRanges morsels_;
  std::atomic<size_t> claimed_{0};
  std::atomic<bool> started_{false};
  std::atomic<bool> matched_{false};
};

}  // namespace olap
