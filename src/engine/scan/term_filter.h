// The filter that takes rows from a term index.
#pragma once

#include <optional>

#include "engine/abi/search.h"
#include "engine/scan/row_filter.h"
#include "engine/segment/segment.h"

namespace olap {

struct BoundSearch {
  BoundFilter bound;
  bool checked;  // no row passes only because its terms are unknown
};

// Nothing if the segment lacks the index, or has one whose terms were made another way.
std::optional<BoundSearch> bind_search(const Segment& segment, const OlapSearch& search);

}  // namespace olap
