// Walking down a star-tree to the fewest records that answer a query.
#pragma once

#include <array>
#include <optional>

#include "engine/cube/stored_tree.h"
#include "engine/index/code_set.h"
#include "engine/index/row_range.h"

namespace olap {

struct LevelDemand {
  int column = -1;
  bool per_record = false;         // the dimension may not be starred
  std::optional<CodeSet> allowed;  // nothing if all its codes are
};

using LevelDemands = std::array<LevelDemand, OLAP_MAX_DIMENSIONS>;

struct Traversal {
  RowRanges records;  // in no order
  uint64_t record_count = 0;
  // From this level on, records may have codes that are not allowed.
  int unchecked_level = OLAP_MAX_DIMENSIONS;
};

// Throws Damage.
Traversal traverse(const StoredTree& tree, const LevelDemands& demands);

}  // namespace olap
