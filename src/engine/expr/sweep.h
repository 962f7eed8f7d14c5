// Visits all numbers of a coding once, in order, with the help of every thread that needs it done.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "engine/runtime/job.h"
#include "engine/runtime/memory.h"

namespace olap {

class Sweep {
 public:
  // Is given up to kBatchRows consecutive numbers, and an arena for that one call.
  using Visit = std::function<void(std::span<const uint32_t> numbers, Arena& arena)>;

  // Of the numbers from `first` up to `end`.
  Sweep(uint32_t first, uint32_t end);

  // Returns when all numbers have been visited, by this thread or others.
  void complete(const Visit& visit);

 private:
  void visit_part(size_t part, const Visit& visit, Arena& arena);

  uint32_t first_;
  uint32_t end_;
  std::vector<Once> parts_;
  std::atomic<size_t> next_part_{0};
  std::atomic<bool> done_{false};
};

}  // namespace olap
