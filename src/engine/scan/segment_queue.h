// Hands a scan's segments to its workers.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "engine/runtime/job.h"
#include "engine/scan/segment_work.h"

namespace olap {

// Workers remember much for each segment, so each gets segments of its own while there are any,
// and then joins another. Under a threshold they all work on the best one instead. Thread-safe.
class SegmentQueue {
 public:
  SegmentQueue(const ScanSetup& setup, std::span<const OlapSegment* const> segments);

  // Prepares a segment ahead of its turn, before any worker runs. nullptr if it has no work.
  const SegmentWork* peek(size_t position, ScanCounters& counters);

  // A segment that had morsels left just now, or nullptr if none has. The queue lets go of a
  // segment once they are all claimed.
  std::shared_ptr<SegmentWork> next(ScanCounters& counters);

 private:
  struct Slot {
    const OlapSegment* segment = nullptr;
    Once preparing;
    std::shared_ptr<SegmentWork> work;  // none if it is not needed, or no longer
  };

  void fill(Slot& slot, ScanCounters& counters);
  void prepare(Slot& slot, ScanCounters& counters);
  Slot* choose();

  const ScanSetup& setup_;
  std::vector<Slot> slots_;
  std::mutex mutex_;
  size_t started_ = 0;
  std::vector<Slot*> active_;
};

}  // namespace olap
