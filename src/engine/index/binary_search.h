// Searching among items that are read by their numbers.
#pragma once

#include <cstdint>

namespace olap {

// The first number below `count` for which `is_before` is false, or `count`.
template <typename IsBefore>
uint32_t partition_point(uint32_t count, const IsBefore& is_before) {
  uint32_t low = 0;
  for (uint32_t high = count; low < high;) {
    const uint32_t middle = low + ((high - low) / 2);
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace olap
