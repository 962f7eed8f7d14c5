// Operators that turn each batch of their input into batches of their own. The expressions must
// outlive them.
#pragma once

#include <memory>

#include "engine/abi/query.h"
#include "engine/values/operator.h"

namespace olap {

std::unique_ptr<Operator> make_filter(std::unique_ptr<Operator> input, OlapExprList conditions);

// Computes a column only when it is asked for, and for a subset only that subset's rows.
std::unique_ptr<Operator> make_projection(std::unique_ptr<Operator> input, OlapExprList columns);

}  // namespace olap
