// A predicate that is bound to one segment: a tree of filters that select its rows.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/index/code_set.h"
#include "engine/index/row_mask.h"
#include "engine/index/row_range.h"
#include "engine/scan/counters.h"
#include "engine/segment/column.h"

namespace olap {

// Costs are in nanoseconds. This is that of reading one row's code on its own.
inline constexpr double kFetchCost = 6;
inline constexpr double kSeekCost = 25;  // of finding a container in a posting
// Up to this share of the rows, an index's lists beat masks. They are collected this many at a
// time.
inline constexpr double kMaxListedShare = 1.0 / 48;
inline constexpr double kListedRowsPerMorsel = 8192;

// Up to kPageRows rows, which a mask's bits stand for: either a list that ascends, or a run within
// one page that starts at a multiple of kBlockRows.
struct Window {
  uint32_t first = 0;
  uint32_t size = 0;
  const uint32_t* list = nullptr;

  [[nodiscard]] uint32_t page() const { return first / kPageRows; }
  [[nodiscard]] RowRange rows() const { return {first, first + size}; }
};

// Room for any window's mask.
struct MaskBuffer {
  RowMask cleared(size_t size);
  RowMask filled(uint32_t rows);
  RowMask copy_of(ConstRowMask mask);

  alignas(64) std::array<uint64_t, mask_words(kPageRows)> words;
};

struct FilterEstimate {
  double selectivity = 1;
  double cost = 0;  // of narrow(), for each row of a page
  // The share of the rows that collect() would handle. Nothing if it cannot be called.
  std::optional<double> listed;
};

// Immutable and thread-safe.
class RowFilter {
 public:
  RowFilter() = default;
  RowFilter(const RowFilter&) = delete;
  RowFilter& operator=(const RowFilter&) = delete;
  virtual ~RowFilter() = default;

  [[nodiscard]] const FilterEstimate& estimate() const { return estimate_; }

  // Without reading a row.
  [[nodiscard]] virtual Verdict judge(uint32_t page) const = 0;
  // Clears the bits of the rows that do not pass.
  virtual void narrow(const Window& window, RowMask mask, ScanCounters& counters) const = 0;

  // Appends the rows that pass, in ascending order, going only to those that an index lists.
  virtual void collect(RowRange /*rows*/, std::vector<uint32_t>& /*out*/,
                       ScanCounters& /*counters*/) const {}
  // How many pass, if an index knows. The rows are those of whole containers.
  [[nodiscard]] virtual std::optional<uint32_t> count(RowRange /*rows*/) const {
    return std::nullopt;
  }

  // Removes the rows that do not pass from `rows`, which ascend from `start` on.
  void narrow_list(std::vector<uint32_t>& rows, size_t start, ScanCounters& counters) const;

 protected:
  FilterEstimate estimate_;
};

using RowFilterPtr = std::unique_ptr<const RowFilter>;

// Each of these two takes at least one filter, and runs them in the order of their estimates.
RowFilterPtr all_of(std::vector<RowFilterPtr> filters);
RowFilterPtr any_of(std::vector<RowFilterPtr> filters);
RowFilterPtr in_ranges(RowRanges ranges, uint32_t row_count);

// A filter, or the verdict that makes one needless.
struct BoundFilter {
  Verdict verdict = Verdict::kSome;
  RowFilterPtr filter;
};

// The AND, or else the OR, of what `bind` makes of each item. It stops at one that decides.
template <typename Items, typename Bind>
BoundFilter bind_each(Items& items, bool is_and, const Bind& bind) {
  const Verdict decisive = is_and ? Verdict::kNone : Verdict::kAll;
  std::vector<RowFilterPtr> filters;
  for (auto& item : items) {
    BoundFilter bound = bind(item);
    if (bound.verdict == decisive) {
      return bound;
    }
    if (bound.filter != nullptr) {
      filters.push_back(std::move(bound.filter));
    }
  }
  if (filters.empty()) {
    return {is_and ? Verdict::kAll : Verdict::kNone, nullptr};
  }
  return {Verdict::kSome, is_and ? all_of(std::move(filters)) : any_of(std::move(filters))};
}

// Clears the bits of `mask` that `members` lacks; or, if `negated`, those that it has.
void keep_members(RowMask mask, ConstRowMask members, bool negated);
// For each row of a segment: the cost of marking postings that have this share of the rows.
double posting_marking_cost(uint32_t postings, double share);

// Sets the bits of the window's rows that are in the ranges. The window is a run.
void mark_ranges(std::span<const RowRange> ranges, const Window& window, uint64_t* mask);

// Sorts `rows` from `start` on, and removes repeats. They all lie in `bounds`.
void sort_rows(std::vector<uint32_t>& rows, size_t start, RowRange bounds);

}  // namespace olap
