// The native forms of OLAP_EXPR_FUNCTION. Each gives nullptr if it has none for these shapes.
#pragma once

#include <span>

#include "engine/expr/node.h"

namespace olap {

struct FunctionCall {
  const OlapExpr& expr;
  std::span<const NodePtr> arguments;

  [[nodiscard]] const Shape& shape(size_t argument) const { return arguments[argument]->shape(); }
  // Of an argument that OlapFunction says is a constant.
  [[nodiscard]] const OlapValue& constant(size_t argument) const {
    return expr.args[argument]->value;
  }
};

// Of integers, and of numerics whose results are sure to have words.
NodePtr make_exact_arithmetic(const FunctionCall& call);
NodePtr make_exact_rounding(const FunctionCall& call);
// Of any numerics, with results as text.
NodePtr make_numeric_function(const FunctionCall& call);
NodePtr make_float_function(const FunctionCall& call);
NodePtr make_cast(const FunctionCall& call);
NodePtr make_time_function(const FunctionCall& call);
NodePtr make_text_function(const FunctionCall& call);
NodePtr make_like(const FunctionCall& call);

}  // namespace olap
