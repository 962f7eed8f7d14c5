// Building a term index, from the terms that the shim finds in a column's values.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "engine/abi/segment.h"
#include "engine/values/code_book.h"

namespace olap {

// `codes` has each row's code, in stored order, and `column` is a position in the table. If memory
// runs out, the remaining rows get only the empty term.
std::string build_term_index(int column, OlapIndexKind kind, std::span<const uint64_t> codes,
                             const CodeBook& book);

}  // namespace olap
