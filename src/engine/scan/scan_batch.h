// A batch of a segment's rows, which reads a column when someone asks for it.
#pragma once

#include <vector>

#include "engine/scan/row_cursor.h"
#include "engine/values/batch.h"

namespace olap {

// What one worker's batches read from.
struct BatchSource {
  explicit BatchSource(const ScanSetup& setup)
      : shapes(setup.shapes),
        number_column(setup.scan->table->column_count),
        columns(shapes.size()),
        cursor(setup, counters) {}

  const ColumnReader& reader(int column) {
    if (!columns[column]) {
      columns[column] = ColumnReader(work->segment(), column);
    }
    return columns[column];
  }

  std::span<const Shape> shapes;
  int number_column;  // the one after the table's, if the scan numbers its rows
  std::shared_ptr<SegmentWork> work;
  std::vector<ColumnReader> columns;  // of that work's segment, as far as they were needed
  ScanCounters counters;
  RowCursor cursor;
  Arena arena;
  bool filtering = false;  // what is read now counts as read in a filter
};

// Lives in the source's arena.
class ScanBatch final : public Batch {
 public:
  ScanBatch(BatchSource& source, const BatchRows& rows);

  Vector values(int column) override;
  const CodeBook* code_book(int column) override;
  std::shared_ptr<const CodeBook> hold_code_book(int column) override;
  const uint32_t* codes(int column) override;
  std::optional<uint64_t> sum_of_codes(int column) override;
  WordRange bounds(int column) override;
  ScanBatch& subset(Positions positions) override;

  // The rows' numbers in the segment.
  const uint32_t* row_numbers();

 private:
  struct Loaded {
    const void* codes = nullptr;
    Vector values;
  };

  const BatchRows& rows();
  RowRange span();
  Vector number_rows();
  template <typename Code>
  const Code* load(int column);
  template <typename Code>
  const Code* read(const ColumnReader& reader);
  template <typename Code>
  const Code* decode_masked(const ColumnReader& reader);
  [[nodiscard]] bool gathers(int column) const;

  BatchSource& source_;
  BatchRows rows_;
  Loaded* loaded_;
  // Of a subset, whose rows_ are a list that is filled in when it is needed.
  ScanBatch* whole_ = nullptr;
  Positions positions_;
};

}  // namespace olap
