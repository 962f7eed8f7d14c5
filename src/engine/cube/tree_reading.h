// One query's reading of one star-tree: whether it can serve, and the records that pass.
#pragma once

#include <functional>
#include <memory>

#include "engine/cube/demands.h"
#include "engine/cube/record_feed.h"
#include "engine/cube/traversal.h"
#include "engine/scan/counters.h"

namespace olap {

// For one thread. Borrows its arguments, and throws Damage.
class TreeReading {
 public:
  // nullptr if the tree cannot serve the query. `needed` is those of the demands' columns that
  // this segment must have as dimensions.
  static std::unique_ptr<TreeReading> plan(const StoredTree& tree, const Demands& demands,
                                           std::span<const ColumnDemand* const> needed,
                                           std::span<const Target> targets, Arena& arena);

  explicit TreeReading(const Demands& demands) : demands_(demands) {}

  // The cost of read().
  [[nodiscard]] uint64_t record_count() const { return traversal_.record_count; }

  // Hands out the records that pass the filters.
  void read(uint32_t segment_rows, Arena& arena, ScanCounters& counters,
            const std::function<void(Batch&)>& take);

 private:
  bool bind_dimension(const StoredTree& tree, const ColumnDemand& demand, Arena& arena);
  bool bind_target(const StoredTree& tree, const Target& target);
  [[nodiscard]] CodeSet filter_values(const Expression& filter, int column,
                                      const CodeSet& candidates, Arena& arena) const;
  StoredRows next_records(Arena& arena);
  RecordBatch* filter_records(RecordBatch* batch, ScanCounters& counters) const;

  const Demands& demands_;
  RecordColumns columns_;
  LevelDemands levels_;
  Traversal traversal_;
  size_t next_range_ = 0;
};

}  // namespace olap
