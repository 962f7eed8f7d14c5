// A join whose side does not fit the memory.
#pragma once

#include "engine/join/join.h"

namespace olap {

// Spills the input into the same partitions, and joins one after another. A partition that is
// still too large, as when one key has very many rows, is taken in slices that each see its input.
std::unique_ptr<Join> make_spilled_join(std::unique_ptr<Operator> input, const OlapJoin& plan,
                                        std::unique_ptr<Side> side);

}  // namespace olap
