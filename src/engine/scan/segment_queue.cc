#include "engine/scan/segment_queue.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

namespace olap {

SegmentQueue::SegmentQueue(const ScanSetup& setup, std::span<const OlapSegment* const> segments)
    : setup_(setup), slots_(segments.size()) {
  for (size_t i = 0; i < segments.size(); ++i) {
    slots_[i].segment = segments[i];
  }
}

void SegmentQueue::fill(Slot& slot, ScanCounters& counters) {
  if (setup_.top && setup_.top->excludes(Summary(*setup_.scan->table, *slot.segment))) {
    return;
  }
  auto work = std::make_shared<SegmentWork>(setup_, *slot.segment, counters);
  if (const std::optional<OlapPruneCause> cause = work->selection().pruned) {
    ++counters.pruned[*cause];
  } else if (work->morsels_left() == 0) {
    counters.start_segment(work->segment().row_count());
  } else {
    slot.work = std::move(work);
  }
}

void SegmentQueue::prepare(Slot& slot, ScanCounters& counters) {
  const auto task = [&] { fill(slot, counters); };
  slot.preparing.run(std::cref(task));
}

const SegmentWork* SegmentQueue::peek(size_t position, ScanCounters& counters) {
  prepare(slots_[position], counters);
  return slots_[position].work.get();
}

SegmentQueue::Slot* SegmentQueue::choose() {
  const auto morsels_left = [](const Slot* slot) {
    if (!slot->preparing.done()) {
      return std::numeric_limits<size_t>::max();
    }
    return slot->work != nullptr ? slot->work->morsels_left() : 0;
  };
  std::erase_if(active_, [&](Slot* slot) {
    const bool finished = morsels_left(slot) == 0;
    if (finished) {
      slot->work = nullptr;
    }
    return finished;
  });
  if (started_ < slots_.size() && (active_.empty() || !setup_.top)) {
    return active_.emplace_back(&slots_[started_++]);
  }
  return active_.empty() ? nullptr : *std::ranges::max_element(active_, {}, morsels_left);
}

std::shared_ptr<SegmentWork> SegmentQueue::next(ScanCounters& counters) {
  std::unique_lock lock(mutex_);
  while (Slot* slot = choose()) {
    if (!slot->preparing.done()) {
      lock.unlock();
      checkpoint();
      prepare(*slot, counters);
      lock.lock();
    }
    if (slot->work != nullptr) {
      return slot->work;
    }
  }
  return nullptr;
}

}  // namespace olap
