// Collecting a new segment's parts, and handing them to the shim as chunks.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "engine/segment/column.h"
#include "engine/segment/part.h"
#include "engine/segment/summary.h"

namespace olap {

// A tree that was skipped has only its summary.
struct BuiltStarTree {
  OlapStarTreeSummary summary{};  // but for its stored bytes
  Part description;
  std::vector<Part> columns;
};

// Parts may be added from several threads. The table outlives the builder.
class SegmentBuilder {
 public:
  // A sealed segment's rows are in the order of the table's sort_by.
  SegmentBuilder(const OlapTable& table, bool sealed);

  // `column` is a position in the table. Every column must be added, with the same rows.
  void add_column(int column, const Part& part);
  // The bytes need no alignment or padding here.
  void add_part(PartId id, Part part);

  // From one thread.
  void add_star_tree(BuiltStarTree tree);

  // A column that was added, from which further parts can be computed.
  [[nodiscard]] const Column& column(int column) const { return *columns_[column]; }

  // Asks the shim to store the chunks, and then to add the segment. If it is sealed and the
  // table is partitioned, all its rows belong to `partition`.
  void finish(uint32_t row_count, uint32_t partition = 0);

 private:
  const OlapTable* table_;
  bool sealed_;
  std::vector<std::optional<Column>> columns_;
  std::vector<OlapStarTreeSummary> star_trees_;
  std::mutex mutex_;
  std::vector<std::pair<PartId, Part>> parts_;
};

}  // namespace olap
