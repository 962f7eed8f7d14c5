// One worker of a scan: takes segments from the queue and makes batches of the rows that pass.
#pragma once

#include <vector>

#include "engine/scan/scan_batch.h"
#include "engine/scan/segment_queue.h"

namespace olap {

class ScanWorker {
 public:
  ScanWorker(const ScanSetup& setup, SegmentQueue& queue)
      : setup_(setup), queue_(queue), source_(setup) {}

  Batch* next();
  [[nodiscard]] const ScanCounters& counters() const { return source_.counters; }

 private:
  bool next_segment();
  void find_long_columns();
  uint32_t rows_that_fit(ScanBatch& batch);
  ScanBatch* next_selected();
  ScanBatch* next_in_segment();
  ScanBatch* apply_residuals(ScanBatch* batch);
  ScanBatch* take_survivors();
  ScanBatch* take(std::vector<uint32_t>& rows, uint32_t count);

  const ScanSetup& setup_;
  SegmentQueue& queue_;
  BatchSource source_;
  bool matched_ = false;
  std::vector<int> long_columns_;    // in this segment
  std::vector<uint32_t> postponed_;  // selected rows that were too long for one batch
  // Rows that have passed the residual filters, and wait for more to share a batch with.
  std::vector<uint32_t> survivors_;
  Patience patience_;
};

}  // namespace olap
