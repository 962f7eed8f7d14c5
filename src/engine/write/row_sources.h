// Where the rows of a merged segment came from, for olap_row_set_follow.
//
// The bytes are runs of consecutive input rows, in the order of the output. A run is a varint of
// its distance from the end of the run before, in zigzag form, above a bit that says whether a
// varint with its length follows; otherwise that is 1.
#pragma once

#include <cstdint>
#include <span>

namespace olap {

// Makes an OLAP_REQUEST_ROW_SOURCES. Row i of the output is input row sources[order[i]], or
// sources[i] if `order` is empty.
void report_row_sources(std::span<const uint32_t> sources, std::span<const uint32_t> order);

}  // namespace olap
