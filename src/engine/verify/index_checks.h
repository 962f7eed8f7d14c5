// Checking that an index says what its column's values say.
#pragma once

#include <cstdint>
#include <span>

#include "engine/segment/segment.h"

namespace olap {

// `codes` has each row's code in `book`, and `column` is a position in the table. Throws Damage.
void check_index(const Segment& segment, int column, OlapIndexKind kind,
                 std::span<const uint64_t> codes, const CodeBook& book);

}  // namespace olap
