// The sorted index, which is not stored: binary search in rows whose codes never decrease.
#pragma once

#include <span>

#include "engine/index/code_set.h"
#include "engine/index/row_range.h"
#include "engine/segment/column.h"

namespace olap {

// The rows of `runs` whose code is in the set. The column is in order within each run, and no range
// of the result spans two runs.
RowRanges find_sorted(const Column& column, const CodeSet& codes, std::span<const RowRange> runs);

// Cuts runs in which the column is in order wherever its code changes, so that the next sort key
// is in order within each. False, with nothing changed, if the pieces are too short for searching
// them to beat scanning them.
bool split_runs(const Column& column, RowRanges& runs);

}  // namespace olap
