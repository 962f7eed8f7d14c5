// Hands an operator's rows to the shim, a bounded number at a time.
#pragma once

#include "engine/abi/query.h"
#include "engine/values/operator.h"

namespace olap {

// Opens the operator and reads no more of it than the limit needs. Unless `in_parallel`, the
// operator's workers take turns, so that the rows come in the same order each time.
void stream_result(Operator& root, OlapLimit limit, bool in_parallel);

}  // namespace olap
