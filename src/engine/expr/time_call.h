// Calls of one time that PostgreSQL need answer only once for each grain, if at all.
#pragma once

#include "engine/expr/node.h"

namespace olap {

// For an OLAP_EXPR_TIME_CALL, whose argument is `time`.
NodePtr make_time_call(const OlapExpr& expr, const NodePtr& time);

}  // namespace olap
