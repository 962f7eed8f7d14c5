// A side's keys as filters of the scan below the join, where they prune and use indexes.
#pragma once

#include <deque>
#include <vector>

#include "engine/join/side.h"

namespace olap {

// Says that an operator's row is needless unless its `column` is among the side's values of `key`.
struct KeyFilter {
  int column;
  const Side* side;
  int key;
};

using KeyFilters = std::vector<KeyFilter>;

// Those of a join for its input.
KeyFilters key_filters_of(const OlapJoin& join, const Side& side);
// Restates the filters of the plan's rows for its input's, and drops those that may not go there.
KeyFilters key_filters_below(const OlapPlan& plan, KeyFilters filters);

// A scan with more filters. They may pass more rows than the join will. It borrows its arguments.
class FilteredScan {
 public:
  FilteredScan(const OlapScan& scan, const KeyFilters& filters);
  FilteredScan(const FilteredScan&) = delete;
  FilteredScan& operator=(const FilteredScan&) = delete;

  [[nodiscard]] const OlapScan& plan() const { return scan_; }

 private:
  OlapExpr& make(OlapExprKind kind, OlapType type, std::vector<const OlapExpr*> arguments = {});
  void add(const KeyFilter& filter);
  [[nodiscard]] bool is_worth_listing(uint64_t keys, const Shape& shape) const;

  OlapScan scan_;
  std::vector<const OlapExpr*> filters_;
  std::deque<OlapExpr> expressions_;
  std::deque<std::vector<const OlapExpr*>> arguments_;
  std::deque<std::vector<OlapValue>> lists_;
};

}  // namespace olap
