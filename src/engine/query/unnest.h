// A row for each element of an array, or each result of another set-returning call.
#pragma once

#include <memory>

#include "engine/abi/query.h"
#include "engine/values/operator.h"

namespace olap {

// PostgreSQL makes the call once for each distinct argument, as far as memory lasts. `call` has one
// argument, and must outlive the operator.
std::unique_ptr<Operator> make_unnest(std::unique_ptr<Operator> input, const OlapExpr& call);

}  // namespace olap
