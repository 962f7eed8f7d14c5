// Records that each stand for many of a grouping's input rows, which the input then leaves out.
#pragma once

#include <functional>

#include "engine/abi/query.h"
#include "engine/group/state_builder.h"

namespace olap {

class Preaggregation {
 public:
  // Keys, filters and the arguments of DISTINCT aggregates read such a batch as they do rows.
  using Consumer = std::function<void(int worker, Batch& records)>;

  Preaggregation() = default;
  Preaggregation(const Preaggregation&) = delete;
  Preaggregation& operator=(const Preaggregation&) = delete;
  virtual ~Preaggregation() = default;

  // Makes `records` add to the part's state what their rows would. `aggregate` is the first that
  // needs the part.
  virtual void connect(const StateBuilder::Part& part, const OlapAggregate* aggregate,
                       Feed& records) = 0;

  // Called once, before the input is opened and outside run_parallel. Any worker may be used.
  virtual void run(const Consumer& consume) = 0;
};

}  // namespace olap
