// Star-trees under joins: a tree's records are joined as the rows behind them would be.
#pragma once

#include <memory>
#include <vector>

#include "engine/group/preaggregation.h"
#include "engine/join/join.h"
#include "engine/scan/scan.h"

namespace olap {

struct BuiltJoin {
  const OlapJoin* plan;
  Join* join;
};

// As make_cube, for a grouping that has only `joins` between it and the scan, lowest first.
std::unique_ptr<Preaggregation> make_joined_cube(Scan& scan, const OlapScan& source,
                                                 std::vector<BuiltJoin> joins,
                                                 const OlapGrouping& grouping);

}  // namespace olap
