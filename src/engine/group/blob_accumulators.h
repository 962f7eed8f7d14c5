// Accumulators whose state is one blob, which is absent until the first row.
#pragma once

#include <string_view>

#include "engine/group/accumulator.h"
#include "engine/numeric/decimal.h"
#include "engine/values/bytes_order.h"

namespace olap {

// The least or the greatest value.
AccumulatorPtr make_extreme_bytes(BytesOrder order, bool greatest);

// The exact sum of integers or numerics in any form, or of their squares, as numeric text.
AccumulatorPtr make_decimal_sum(const Shape& input, bool of_squares);

// The states of sketch.h.
AccumulatorPtr make_distinct_sketch(const Shape& input);
AccumulatorPtr make_quantile_sketch();

}  // namespace olap
