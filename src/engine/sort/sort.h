// ORDER BY, with or without a bound on the rows that are wanted.
#pragma once

#include <memory>

#include "engine/abi/query.h"
#include "engine/values/operator.h"

namespace olap {

// Yields all of the input's columns, to worker 0, in PostgreSQL's order; with a bound, no more
// rows than that. Rows with equal keys come in no particular order. It copies the keys, but
// borrows their collations. open() drains the input, spilling if the budget is exceeded.
std::unique_ptr<Operator> make_sort(std::unique_ptr<Operator> input, const OlapSort& sort);

}  // namespace olap
