#include "engine/scan/scan_worker.h"

#include <algorithm>
#include <utility>

#include "engine/values/long_values.h"

namespace olap {
namespace {

// Fewer rows than this, of a batch that residual filters have thinned, wait for more.
constexpr uint32_t kFewSurvivors = 128;

}  // namespace

Batch* ScanWorker::next() {
  checkpoint();
  while (source_.work != nullptr || next_segment()) {
    if (ScanBatch* batch = next_in_segment()) {
      if (!std::exchange(matched_, true) && source_.work->mark_matched()) {
        ++source_.counters.segments_matched;
      }
      source_.counters.rows_passed += batch->size();
      return batch;
    }
    source_.cursor.start(nullptr);
    std::ranges::fill(source_.columns, ColumnReader());
    source_.work = nullptr;
  }
  return nullptr;
}

bool ScanWorker::next_segment() {
  source_.work = queue_.next(source_.counters);
  if (source_.work == nullptr) {
    return false;
  }
  if (source_.work->mark_started()) {
    source_.counters.start_segment(source_.work->segment().row_count());
  }
  source_.cursor.start(source_.work.get());
  matched_ = false;
  find_long_columns();
  return true;
}

void ScanWorker::find_long_columns() {
  long_columns_.clear();
  const Summary& summary = source_.work->segment().summary();
  for (int column = 0; column < std::ssize(setup_.shapes); ++column) {
    if (may_be_long(setup_.shapes[column]) && may_be_long(summary.column(column).shape)) {
      long_columns_.push_back(column);
    }
  }
}

// How many of the first rows fit a batch; at least one.
uint32_t ScanWorker::rows_that_fit(ScanBatch& batch) {
  auto* texts = source_.arena.allocate<const std::string_view*>(long_columns_.size());
  std::ranges::transform(long_columns_, texts,
                         [&](int column) { return batch.values(column).bytes(); });
  size_t bytes = 0;
  for (uint32_t row = 0; row < batch.size(); ++row) {
    for (const std::string_view* column : std::span(texts, long_columns_.size())) {
      bytes += column[row].size();
    }
    if (bytes > kMostBatchBytes) {
      return std::max(row, 1U);
    }
  }
  return batch.size();
}

// The next rows that the selection has, or nullptr at the end of the segment.
ScanBatch* ScanWorker::next_selected() {
  if (postponed_.empty()) {
    const BatchRows rows = source_.cursor.next();
    if (rows.count == 0) {
      return nullptr;
    }
    auto& batch = source_.arena.create<ScanBatch>(source_, rows);
    if (long_columns_.empty() || rows_that_fit(batch) == rows.count) {
      return &batch;
    }
    postponed_.assign(batch.row_numbers(), batch.row_numbers() + rows.count);
  }
  const BatchRows rest{.kind = BatchRows::Kind::kList,
                       .count = static_cast<uint32_t>(postponed_.size()),
                       .list = postponed_.data()};
  return take(postponed_, rows_that_fit(source_.arena.create<ScanBatch>(source_, rest)));
}

ScanBatch* ScanWorker::next_in_segment() {
  for (;;) {
    source_.arena.reset();
    if (survivors_.size() >= kBatchRows / 2 || (!survivors_.empty() && patience_.spent())) {
      return take_survivors();
    }
    ScanBatch* selected = next_selected();
    if (selected == nullptr) {
      return survivors_.empty() ? nullptr : take_survivors();
    }
    ScanBatch* batch = apply_residuals(selected);
    patience_.wait();
    if (batch != nullptr) {
      const bool few = batch->size() < std::min(kFewSurvivors, selected->size()) && !setup_.top &&
                       long_columns_.empty();
      if (!few && survivors_.empty()) {
        return batch;
      }
      survivors_.insert(survivors_.end(), batch->row_numbers(),
                        batch->row_numbers() + batch->size());
    }
    checkpoint();
  }
}

ScanBatch* ScanWorker::apply_residuals(ScanBatch* batch) {
  source_.filtering = true;
  for (const Expression* residual : source_.work->residuals()) {
    const Positions passed = positions_of(residual->test(*batch), batch->size(), source_.arena);
    if (passed.empty()) {
      batch = nullptr;
      break;
    }
    if (passed.size() < batch->size()) {
      batch = &batch->subset(passed);
    }
  }
  source_.filtering = false;
  return batch;
}

ScanBatch* ScanWorker::take_survivors() {
  patience_.renew();
  return take(survivors_, static_cast<uint32_t>(std::min<size_t>(survivors_.size(), kBatchRows)));
}

// Moves the first of the rows to a batch.
ScanBatch* ScanWorker::take(std::vector<uint32_t>& rows, uint32_t count) {
  auto* list = source_.arena.allocate<uint32_t>(count);
  std::copy_n(rows.begin(), count, list);
  rows.erase(rows.begin(), rows.begin() + count);
  return &source_.arena.create<ScanBatch>(
      source_, BatchRows{.kind = BatchRows::Kind::kList, .count = count, .list = list});
}

}  // namespace olap
