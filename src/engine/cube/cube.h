// Answering a grouping from star-trees, for those of its scan's segments that have a fitting one.
#pragma once

#include <memory>

#include "engine/group/preaggregation.h"
#include "engine/scan/scan.h"

namespace olap {

// For a grouping directly above the scan, before that is opened; nullptr if no tree can serve it.
// The arguments outlive the result.
std::unique_ptr<Preaggregation> make_cube(Scan& scan, const OlapScan& source,
                                          const OlapGrouping& grouping);

}  // namespace olap
