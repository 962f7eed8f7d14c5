// Comparisons, in PostgreSQL's order: NaN is the greatest float, and 1.0 equals 1.00.
#pragma once

#include <span>

#include "engine/expr/node.h"

namespace olap {

// `collation` is nullptr for byte order.
NodePtr make_comparison(OlapComparison comparison, const NodePtr& left, const NodePtr& right,
                        const OlapCollation* collation = nullptr);
NodePtr make_is_distinct(const NodePtr& left, const NodePtr& right);
NodePtr make_null_if(const NodePtr& left, const NodePtr& right);

// LEAST for OLAP_LESS, and GREATEST for OLAP_GREATER.
NodePtr make_extreme(OlapComparison comparison, std::vector<NodePtr> arguments,
                     const OlapCollation* collation);

// `list` must outlive the result.
NodePtr make_in(const NodePtr& operand, std::span<const OlapValue> list);

}  // namespace olap
