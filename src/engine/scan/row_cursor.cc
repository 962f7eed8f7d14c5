#include "engine/scan/row_cursor.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/runtime/job.h"

namespace olap {
namespace {

constexpr uint32_t kNoPage = std::numeric_limits<uint32_t>::max();
// When fewer than one row in this many passes, fetching beats decoding and compressing.
constexpr uint32_t kSparseRatio = 40;
// Shorter runs are gathered, unless there is nothing to gather them with.
constexpr uint32_t kMinDenseRows = 256;

}  // namespace

void RowCursor::start(SegmentWork* work) {
  work_ = work;
  last_page_ = kNoPage;
  top_filter_ = nullptr;
}

BatchRows RowCursor::next() {
  for (;;) {
    const bool urgent = dense_.count > 0 || (rest_.empty() && (setup_.top || patience_.spent()));
    if (listed_left() >= kBatchRows || (listed_left() > 0 && urgent)) {
      return take_listed(kBatchRows);
    }
    if (dense_.count > 0) {
      return take_dense();
    }
    if (counted_taken_ < counted_) {
      const uint32_t count = std::min(kBatchRows, counted_ - counted_taken_);
      counted_taken_ += count;
      return {.kind = BatchRows::Kind::kCounted, .count = count};
    }
    checkpoint();
    listed_.erase(listed_.begin(), listed_.begin() + static_cast<ptrdiff_t>(listed_taken_));
    listed_taken_ = 0;
    if (rest_.empty()) {
      if (!claim()) {
        return take_listed(kBatchRows);
      }
    } else if (work_->lists_rows()) {
      select_listed();
    } else {
      select_page(false);
    }
  }
}

bool RowCursor::claim() {
  rest_ = work_->claim();
  if (rest_.empty()) {
    return false;
  }
  patience_.wait();
  const RowSelection& selection = work_->selection();
  if (may_count_ && !setup_.top && selection.filter != nullptr && listed_.empty() &&
      selection.ranges.front().size() == work_->segment().row_count() &&
      !work_->deleted().is_near(rest_)) {
    if (const std::optional<uint32_t> count = selection.filter->count(rest_)) {
      counted_morsel_ = std::exchange(rest_, {});
      counted_ = *count;
      counted_taken_ = 0;
    }
  }
  return true;
}

BatchRows RowCursor::resolve(uint32_t count) {
  may_count_ = false;
  rest_ = counted_morsel_;
  if (work_->lists_rows()) {
    select_listed();
  }
  while (!rest_.empty()) {
    select_page(true);
  }
  if (listed_.size() != counted_) {
    work_->segment().summary().corrupt("an index miscounts its rows");
  }
  listed_taken_ = counted_taken_ - count;
  counted_ = counted_taken_ = 0;
  return take_listed(count);
}

void RowCursor::refresh_top_filter() {
  if (setup_.top && (top_filter_ == nullptr || setup_.top->level() != top_level_)) {
    top_level_ = setup_.top->level();
    top_filter_ = setup_.top->filter(work_->segment(), top_level_);
  }
}

void RowCursor::visit(uint32_t page) {
  counters_.pages_visited += page != last_page_ ? 1 : 0;
  last_page_ = page;
}

void RowCursor::select_listed() {
  const RowSelection& selection = work_->selection();
  const size_t start = listed_.size();
  for (const RowRange& range : touching(selection.ranges, rest_)) {
    selection.filter->collect(range.clip(rest_), listed_, counters_);
  }
  rest_ = {};
  if (!work_->deleted().empty()) {
    work_->deleted().remove_from(listed_, start);
  }
  refresh_top_filter();
  if (top_filter_ != nullptr) {
    top_filter_->narrow_list(listed_, start, counters_);
  }
  for (size_t i = start; i < listed_.size(); ++i) {
    visit(listed_[i] / kPageRows);
  }
}

void RowCursor::select_page(bool as_list) {
  const RowSelection& selection = work_->selection();
  const uint32_t page = rest_.begin / kPageRows;
  const RowRange rows = rest_.clip(rows_of_page(page, work_->segment().row_count()));
  rest_.begin = rows.end;
  const std::span<const RowRange> ranges = touching(selection.ranges, rows);
  if (ranges.empty()) {
    return;
  }
  refresh_top_filter();
  const Verdict filter =
      selection.filter != nullptr ? selection.filter->judge(page) : Verdict::kAll;
  const Verdict top = top_filter_ != nullptr ? top_filter_->judge(page) : Verdict::kAll;
  if (filter == Verdict::kNone || top == Verdict::kNone) {
    return;
  }
  visit(page);
  const RowRange hull = rows.clip({ranges.front().begin, ranges.back().end});
  if (filter == Verdict::kAll && top == Verdict::kAll && ranges.size() == 1 && !as_list &&
      !work_->deleted().is_near(hull) &&
      (hull.size() >= kMinDenseRows || selection.ranges.size() == 1)) {
    dense_ = {.kind = BatchRows::Kind::kRun, .count = hull.size(), .first = hull.begin};
    return;
  }
  const uint32_t first = hull.begin / kBlockRows * kBlockRows;
  const Window window{first, hull.end - first};
  const RowMask mask = mask_.cleared(mask_words(window.size));
  mark_ranges(ranges, window, mask.data());
  work_->deleted().clear_in(mask, first);
  narrow(window, mask, filter == Verdict::kSome, top == Verdict::kSome);
  keep(window, mask, as_list);
}

void RowCursor::narrow(const Window& window, RowMask mask, bool by_filter, bool by_top) {
  const RowFilter* first = by_filter ? work_->selection().filter.get() : nullptr;
  const RowFilter* second = by_top ? top_filter_.get() : nullptr;
  if (first == nullptr ||
      (by_top && top_filter_->share_of_page(window.page()) < first->estimate().selectivity)) {
    std::swap(first, second);
  }
  for (const RowFilter* filter : {first, second}) {
    if (filter != nullptr && !is_clear(mask)) {
      filter->narrow(window, mask, counters_);
    }
  }
}

void RowCursor::keep(const Window& window, RowMask mask, bool as_list) {
  const uint32_t count = count_bits(mask);
  if (as_list || count < kMinDenseRows || count * kSparseRatio < window.size) {
    const size_t start = listed_.size();
    listed_.resize(start + count + kMaskSlack);
    listed_.resize(start + list_bits(mask, window.first, &listed_[start]));
  } else {
    const BatchRows::Kind kind =
        count == window.size ? BatchRows::Kind::kRun : BatchRows::Kind::kMask;
    dense_ = {.kind = kind, .count = count, .first = window.first, .mask = mask};
  }
}

BatchRows RowCursor::take_listed(size_t most) {
  const auto count = static_cast<uint32_t>(std::min(most, listed_left()));
  listed_taken_ += count;
  patience_.renew();
  return {.kind = BatchRows::Kind::kList,
          .count = count,
          .list = listed_.data() + listed_taken_ - count};
}

BatchRows RowCursor::take_dense() {
  BatchRows rows = dense_;
  if (dense_.kind == BatchRows::Kind::kRun) {
    // Later batches then start with a block.
    rows.count = std::min(dense_.count, kBatchRows - (dense_.first % kBlockRows));
    dense_.first += rows.count;
  } else if (dense_.count > kBatchRows) {
    const MaskPrefix prefix = longest_prefix(dense_.mask, mask_words(kBlockRows), kBatchRows);
    rows.count = prefix.bits;
    rows.mask = dense_.mask.first(prefix.words);
    dense_.mask = dense_.mask.subspan(prefix.words);
    dense_.first += prefix.words * kWordRows;
  }
  dense_.count -= rows.count;
  return rows;
}

}  // namespace olap
