// What the kernels for integers and for numerics with words share.
#pragma once

#include "engine/expr/interval.h"
#include "engine/expr/node.h"

namespace olap {

[[noreturn]] void throw_out_of_range(OlapType integer_type);

// The node's integers as values of an integer type, or that type's error. They lie in `interval`.
NodePtr make_checked(OlapType type, Interval interval, const NodePtr& integers);

// A numeric with words, as a kDecimal of its shape's scale.
NodePtr at_full_scale(const NodePtr& numeric);

// Of a numeric with words, to `digits` after the point; nullptr if the result may have no word.
// `how` is OLAP_FLOOR, OLAP_CEIL, OLAP_ROUND or OLAP_TRUNCATE.
NodePtr make_rounded(const NodePtr& numeric, OlapFunction how, int64_t digits);

// Of an integer or a numeric with words: its word as a float8, divided by 10^scale.
NodePtr make_float_quotient(const NodePtr& number);

inline Shape decimal_shape(int scale, Interval interval) {
  return {.type = OLAP_NUMERIC,
          .form = Form::kDecimal,
          .scale = static_cast<uint8_t>(scale),
          .range = interval.clamp()};
}

// The computation of a function that changes only the shape.
inline const void* same_values(const Operands& operands) {
  return operands.first.values;
}

}  // namespace olap
