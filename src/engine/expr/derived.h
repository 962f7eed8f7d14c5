// Functions of a few keys that repeat, such as coded columns, computed once for each combination.
//
// They are coded by the keys' codings, and if they are costly their values are kept in tables.
#pragma once

#include <span>

#include "engine/expr/node.h"

namespace olap {

// For a function that reads just those columns.
NodePtr derive_from_columns(const NodePtr& function, std::span<const int> columns,
                            std::span<const Shape> inputs);

// For a function that reads just input 0, for which `key` stands.
NodePtr derive_from_key(const NodePtr& function, const NodePtr& key);

}  // namespace olap
