// A segment's column as a scan reads it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>

#include "engine/index/row_range.h"
#include "engine/scan/counters.h"
#include "engine/segment/segment.h"

namespace olap {

// Decoded this many at a time, codes stay in the L1 cache until they are tested or compressed.
inline constexpr uint32_t kChunkRows = 2048;

inline RowRange rows_of_page(uint32_t page, uint32_t row_count) {
  return {page * kPageRows, std::min((page + 1) * kPageRows, row_count)};
}

class ColumnReader {
 public:
  ColumnReader() = default;
  ColumnReader(const Segment& segment, int column)
      : column_(segment.column(column)), row_count_(segment.row_count()) {}

  explicit operator bool() const { return column_ != nullptr; }
  const Column& operator*() const { return *column_; }
  const Column* operator->() const { return column_.get(); }

  [[nodiscard]] uint32_t row_count() const { return row_count_; }
  // True if its codes do not fit 32 bits.
  [[nodiscard]] bool wide() const {
    return column_->book().max_code > std::numeric_limits<uint32_t>::max();
  }
  [[nodiscard]] std::shared_ptr<const CodeBook> hold_book() const {
    return {column_, &column_->book()};
  }

  // As Column::decode, but `count` may reach past the segment's last row.
  template <typename Code>
  void decode(uint32_t first_row, uint32_t count, Code* out, ScanCounters& counters) const {
    count = std::min(count, rows_of_page(first_row / kPageRows, row_count_).end - first_row);
    column_->decode(first_row, count, out);
    count_bytes(first_row, count, counters);
  }

  // Notes that these rows of one page were read.
  void count_bytes(uint32_t first_row, uint32_t count, ScanCounters& counters) const {
    const uint32_t page = first_row / kPageRows;
    const RowRange rows = rows_of_page(page, row_count_);
    const uint64_t share = uint64_t{column_->pages()[page].encoded_bytes} * count;
    counters.encoded_bytes +=
        static_cast<int64_t>(rows.size() == kPageRows ? share / kPageRows : share / rows.size());
  }

 private:
  std::shared_ptr<const Column> column_;
  uint32_t row_count_ = 0;
};

// Runs code that reads an index of the column, and names both in the error if it is damaged.
template <typename Read>
auto read_index(const Summary& summary, int column, const Read& read) {
  try {
    return read();
  } catch (const Damage& damage) {
    summary.corrupt(damage.what(), column);
  }
}

}  // namespace olap
