// GROUP BY, DISTINCT and aggregates.
#pragma once

#include <memory>

#include "engine/abi/query.h"
#include "engine/group/preaggregation.h"
#include "engine/values/operator.h"

namespace olap {

// open() drains the input, spilling if the budget is exceeded. `plan` must outlive the operator.
std::unique_ptr<Operator> make_group(std::unique_ptr<Operator> input, const OlapGrouping& plan,
                                     std::unique_ptr<Preaggregation> records = nullptr);

}  // namespace olap
