// Exact percentiles of a group's value list, as PostgreSQL defines them.
#pragma once

#include <cstdint>
#include <string>

#include "engine/group/blob_accumulators.h"
#include "engine/group/value_list.h"

namespace olap {

// Each takes the state of a group that has `count` values, at least one.
struct Percentile {
  const ValueList* list;
  double fraction;
  bool descending;

  // Of floats, or of integers as floats.
  [[nodiscard]] double continuous(const int64_t* state, int64_t count, Form form) const;
  [[nodiscard]] int64_t discrete_word(const int64_t* state, int64_t count) const;
  [[nodiscard]] std::string discrete_bytes(const int64_t* state, int64_t count,
                                           BytesOrder order) const;
};

}  // namespace olap
