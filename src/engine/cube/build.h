// Building the star-trees of a segment that is being sealed.
#pragma once

#include "engine/segment/segment_builder.h"

namespace olap {

// True if a tree is split on the column itself, so that it must not be stored as raw bytes.
bool is_tree_dimension(const OlapTable& table, int column);

// Adds each of the table's trees, or the reason why it is skipped. Called inside a job and outside
// run_parallel, once the builder has all its columns.
void build_star_trees(const OlapTable& table, uint32_t row_count, SegmentBuilder& builder);

}  // namespace olap
