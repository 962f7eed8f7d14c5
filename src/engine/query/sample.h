// Picks rows by their position, so that only those are decoded.
#pragma once

#include <memory>

#include "engine/abi/query.h"
#include "engine/values/operator.h"

namespace olap {

// The positions must outlive the operator.
std::unique_ptr<Operator> make_sample(std::unique_ptr<Operator> input, OlapSample sample);

}  // namespace olap
