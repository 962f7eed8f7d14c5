// Batches that read stored columns directly: a segment's rows, or a star-tree's records.
#pragma once

#include <span>

#include "engine/cube/stored_tree.h"
#include "engine/values/batch.h"

namespace olap {

// The rows of `list` if there is one, in any order; else those from `first` on.
struct StoredRows {
  uint32_t first = 0;
  uint32_t count = 0;
  const uint32_t* list = nullptr;

  [[nodiscard]] StoredRows subset(Positions positions, Arena& arena) const;
};

// `Code` is uint64_t, or uint32_t for a book whose codes fit.
template <typename Code>
const Code* read_codes(const Column& column, StoredRows rows, Arena& arena);

// In a shape that holds all of the column's values.
Vector read_values(const Column& column, StoredRows rows, const Shape& as, Arena& arena);

class StoredBatch : public CachingBatch {
 public:
  // `columns` lies beside `shapes`, and has every column that will be asked for.
  StoredBatch(std::span<const Shape> shapes, const ColumnPtr* columns, StoredRows rows,
              Arena& arena, Origin origin);

  [[nodiscard]] const StoredRows& rows() const { return rows_; }

  const CodeBook* code_book(int column) final;
  std::shared_ptr<const CodeBook> hold_code_book(int column) final;
  const uint32_t* codes(int column) final;

 private:
  Vector compute(int column) final;

  const ColumnPtr* columns_;
  StoredRows rows_;
  const uint32_t** codes_;
};

// A batch for an expression that reads one column, whichever that is. It lies in the arena.
Batch& batch_of_one_column(std::span<const Shape> shapes, const Vector& values, uint32_t size,
                           Arena& arena);

}  // namespace olap
