// Collects the accumulators that a grouping's aggregates need, each only once.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/group/state_layout.h"

namespace olap {

// What an accumulator computes from its input.
enum class Measure : uint8_t {
  kCount,
  kSum,
  kSumOfSquares,
  kDisplayScale,
  kMoments,
  kLeast,
  kGreatest,
  kDistinctSketch,
  kQuantileSketch,
  kValueList,
};

// The values that an aggregate sees.
struct AggregateInput {
  Feed* feed = nullptr;
  ExpressionPtr filter;    // or nullptr
  ExpressionPtr argument;  // or nullptr
  const OlapCollation* collation = nullptr;
  bool may_miss_groups = false;  // the feed itself is filtered

  bool operator==(const AggregateInput&) const = default;
};

// How a sum of integers or numerics is held.
enum class SumWidth : uint8_t { kNarrow, kWide, kText };

class StateBuilder {
 public:
  struct Part {
    Measure measure;
    AggregateInput input;
    Slot slot;
  };

  // No group has more than `max_rows` rows. Without keys, the group may have none.
  StateBuilder(uint64_t max_rows, bool has_keys) : max_rows_(max_rows), has_keys_(has_keys) {}

  // Adds the accumulator if it is new, and connects it to the input's feed.
  Slot require(Measure measure, const AggregateInput& input);

  // A count that is 0 in the groups without a value, or -1 if every group has one.
  int require_presence(const AggregateInput& input);
  // The number of values, for an aggregate that evaluates the argument anyway.
  uint32_t require_value_count(const AggregateInput& input);

  // The bounds of a sum of the shape's numbers, if it cannot overflow a word; else empty.
  [[nodiscard]] WordRange sum_range(const Shape& shape) const;
  [[nodiscard]] SumWidth sum_width(const Shape& shape) const;
  [[nodiscard]] SumWidth squares_width(const Shape& shape) const;
  // True if the sum of the shape's floats, each raised to `power`, may be too large for a double.
  [[nodiscard]] bool floats_may_overflow(const Shape& shape, int power) const;

  [[nodiscard]] int64_t max_rows() const;
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  StateLayout take_layout() { return std::move(layout_); }

 private:
  [[nodiscard]] AccumulatorPtr make(Measure measure, const AggregateInput& input) const;
  [[nodiscard]] AccumulatorPtr make_sum(const Shape& shape) const;

  uint64_t max_rows_;
  bool has_keys_;
  StateLayout layout_;
  std::vector<Part> parts_;
};

}  // namespace olap
