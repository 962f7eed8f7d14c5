// A loop over millions of cheap steps that still lets its job be cancelled.
#pragma once

#include <algorithm>
#include <cstddef>

#include "engine/runtime/job.h"

namespace olap {

inline constexpr size_t kStepsPerCheckpoint = 8192;

template <typename Step>
void for_each_index(size_t count, Step step) {
  for (size_t first = 0; first < count; first += kStepsPerCheckpoint) {
    checkpoint();
    const size_t end = std::min(count, first + kStepsPerCheckpoint);
    for (size_t index = first; index < end; ++index) {
      step(index);
    }
  }
}

}  // namespace olap
