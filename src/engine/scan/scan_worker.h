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
  ScanBatch* next_in_segment();
  ScanBatch* apply_residuals(ScanBatch* batch);
  ScanBatch* take_survivors();

  const ScanSetup& setup_;
  SegmentQueue& queue_;
  BatchSource source_;
  bool matched_ = false;
  // Rows that have passed the residual filters, and wait for more to share a batch with.
  std::vector<uint32_t> survivors_;
  Patience patience_;
};

}  // namespace olap
