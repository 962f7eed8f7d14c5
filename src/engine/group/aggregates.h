// SQL's aggregates: the accumulators that each needs, and its result from their states.
#pragma once

#include <functional>

#include "engine/abi/query.h"
#include "engine/group/state_builder.h"

namespace olap {

struct AggregateResult {
  Shape shape;
  // The vector may borrow from the states.
  std::function<Vector(const States& groups, Arena& arena)> read;
};

// min() or max().
AggregateResult plan_extreme(bool greatest, const AggregateInput& input, StateBuilder& states);

// `input` stands for the aggregate's own argument, filter, collation and DISTINCT.
AggregateResult plan_aggregate(const OlapAggregate& aggregate, const AggregateInput& input,
                               StateBuilder& states);

}  // namespace olap
