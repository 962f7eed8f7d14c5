// Giving up on a star-tree while it is being built.
#pragma once

#include <exception>

#include "engine/abi/star_tree.h"
#include "engine/runtime/job.h"
#include "engine/runtime/memory.h"

namespace olap {

// The segment is written without the tree, and its summary says why.
struct TreeSkipped : std::exception {
  explicit TreeSkipped(OlapStarTreeOutcome why) : outcome(why) {}

  OlapStarTreeOutcome outcome;
};

// By the job's own limit alone: what other jobs hold just now must not decide about a segment.
inline void require_memory(size_t more_bytes = 0) {
  if (current_budget()->used() + static_cast<int64_t>(more_bytes) > settings().query_memory) {
    throw TreeSkipped(OLAP_STAR_TREE_OUT_OF_MEMORY);
  }
}

}  // namespace olap
