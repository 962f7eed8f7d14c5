#include "engine/index/code_set.h"

#include <algorithm>

namespace olap {

void CodeSet::add(CodeRange range) {
  if (!empty() && (range.first <= ranges_.back().last || range.first - 1 == ranges_.back().last)) {
    ranges_.back().last = std::max(ranges_.back().last, range.last);
  } else {
    ranges_.push_back(range);
  }
}

double CodeSet::count(CodeRange within) const {
  double count = 0;
  for (const CodeRange& range : ranges_) {
    const uint64_t first = std::max(range.first, within.first);
    const uint64_t last = std::min(range.last, within.last);
    count += first <= last ? static_cast<double>(last - first) + 1 : 0;
  }
  return count;
}

Verdict CodeSet::judge(CodeRange codes) const {
  const auto range = std::ranges::lower_bound(ranges_, codes.first, {}, &CodeRange::last);
  if (range == ranges_.end() || range->first > codes.last) {
    return Verdict::kNone;
  }
  return range->first <= codes.first && range->last >= codes.last ? Verdict::kAll : Verdict::kSome;
}

Verdict CodeSet::judge(const PageStats& page, uint32_t page_rows) const {
  const Verdict nulls = has_null() ? Verdict::kAll : Verdict::kNone;
  if (page.null_count >= page_rows) {
    return nulls;
  }
  const Verdict values = judge({page.min_code, page.max_code});
  return page.null_count == 0 ? values : either(values, nulls);
}

CodeSet CodeSet::complement(uint64_t max_code) const {
  CodeSet others;
  uint64_t next = kNullCode;
  for (const CodeRange& range : ranges_) {
    if (range.first > next) {
      others.add({next, range.first - 1});
    }
    if (range.last >= max_code) {
      return others;
    }
    next = range.last + 1;
  }
  others.add({next, max_code});
  return others;
}

}  // namespace olap
