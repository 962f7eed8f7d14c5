// Adding a star-tree's records to a grouping's states, as the rows behind them would be.
#pragma once

#include <optional>
#include <vector>

#include "engine/cube/stored_batch.h"
#include "engine/group/state_builder.h"

namespace olap {

// One accumulator of a grouping.
struct Target {
  Measure measure;
  ExpressionPtr argument;  // nullptr in a count of rows
  int column;              // that the argument is, or -1 if it is computed from dimensions
  bool in_byte_order;
  Slot slot;
};

// Where one tree has what a target needs. With no `values`, the argument is computed from the
// records' dimensions, and counts once for each of their rows.
struct TargetSource {
  ColumnPtr values;
  // Of an exact sum and its display scale:
  ColumnPtr high_words;
  ColumnPtr scales;
  ColumnPtr counts;
  Shape shape;  // of the segment's column
};

// Nothing if the tree cannot serve the target. If the source has no values and the target has a
// column, that is a dimension of the tree.
std::optional<TargetSource> find_source(const Target& target, const StoredTree& tree);

// The columns of one tree that a query reads.
struct RecordColumns {
  std::span<const Shape> shapes;
  std::vector<ColumnPtr> dimensions;  // beside the shapes
  std::vector<TargetSource> sources;  // beside the targets
  ColumnPtr weights;
  Origin origin;
};

// Looks like rows of the table, of which each stands for weights() rows.
class RecordBatch final : public StoredBatch {
 public:
  RecordBatch(const RecordColumns& columns, StoredRows records, Arena& arena)
      : StoredBatch(columns.shapes, columns.dimensions.data(), records, arena, columns.origin),
        columns_(columns) {}

  RecordBatch& subset(Positions positions) override {
    return arena().create<RecordBatch>(columns_, rows().subset(positions, arena()), arena());
  }

  [[nodiscard]] const TargetSource& source(size_t target) const { return columns_.sources[target]; }
  // In the column's own shape.
  Vector read(const Column& column) {
    return read_values(column, rows(), column.book().shape, arena());
  }
  const int64_t* weights();

 private:
  const RecordColumns& columns_;
  const int64_t* weights_ = nullptr;
};

// Record i goes to group i. Throws Damage if a measure is more than its record's rows could make.
// `joined` is the batch itself, or has its records with the columns of joins.
void add_records(const Target& target, const TargetSource& source, const States& groups,
                 RecordBatch& batch, Batch& joined);

}  // namespace olap
