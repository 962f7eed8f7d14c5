#include "engine/scan/scan_worker.h"

#include <algorithm>
#include <utility>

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
  return true;
}

ScanBatch* ScanWorker::next_in_segment() {
  for (;;) {
    source_.arena.reset();
    if (survivors_.size() >= kBatchRows / 2 || (!survivors_.empty() && patience_.spent())) {
      return take_survivors();
    }
    const Rows rows = source_.cursor.next();
    if (rows.count == 0) {
      return survivors_.empty() ? nullptr : take_survivors();
    }
    ScanBatch* batch = apply_residuals(&source_.arena.create<ScanBatch>(source_, rows));
    patience_.wait();
    if (batch != nullptr) {
      const bool few = batch->size() < std::min(kFewSurvivors, rows.count) && !setup_.top;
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
  const auto count = static_cast<uint32_t>(std::min<size_t>(survivors_.size(), kBatchRows));
  auto* list = source_.arena.allocate<uint32_t>(count);
  std::copy_n(survivors_.begin(), count, list);
  survivors_.erase(survivors_.begin(), survivors_.begin() + count);
  patience_.renew();
  return &source_.arena.create<ScanBatch>(
      source_, Rows{.kind = Rows::Kind::kList, .count = count, .list = list});
}

}  // namespace olap
