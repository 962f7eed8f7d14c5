// Three-valued logic and conditionals. An argument that can fail sees only the rows that reach it.
#pragma once

#include <vector>

#include "engine/expr/node.h"

namespace olap {

NodePtr make_and(std::vector<NodePtr> arguments);
NodePtr make_or(std::vector<NodePtr> arguments);
NodePtr make_not(const NodePtr& argument);
NodePtr make_is_null(const NodePtr& argument);

// The arguments are as for OLAP_EXPR_CASE.
NodePtr make_case(std::vector<NodePtr> arguments);
NodePtr make_coalesce(std::vector<NodePtr> arguments);

}  // namespace olap
