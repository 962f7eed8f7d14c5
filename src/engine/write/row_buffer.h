// The rows of one future segment, by column.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "engine/abi/segment.h"
#include "engine/write/column_buffer.h"

namespace olap {

// The table outlives the buffer.
class RowBuffer {
 public:
  explicit RowBuffer(const OlapTable& table);

  // Takes all the rows, of which there are at most room(), or none if it throws.
  void append(const OlapValue* rows, size_t count);

  // To append by columns: set the same rows of each, from any threads, and then count them.
  void set_next_rows(int column, const OlapValue* values, size_t offset, size_t count) {
    columns_[column].append(row_count_ + offset, values, 1, count);
  }
  void count_rows(size_t count) { row_count_ += count; }

  // `removed` has a byte for each row, which is not 0 for those that go.
  void remove_rows(std::span<const uint8_t> removed);

  [[nodiscard]] const ColumnBuffer& column(int column) const { return columns_[column]; }
  [[nodiscard]] size_t row_count() const { return row_count_; }
  [[nodiscard]] size_t room() const;

  // These three look at every column.
  [[nodiscard]] size_t memory() const;
  [[nodiscard]] int64_t estimate_stored_bytes() const;
  [[nodiscard]] bool fills_memory() const;

  // Inside a job: writes the rows, if there are any, as a segment, or sealed as one for each
  // partition. The buffer is empty again. If `sources` has a number for each row, each segment is
  // followed by a report of its rows' numbers.
  void flush(bool seal, std::span<const uint32_t> sources = {});

 private:
  using CodedColumns = std::vector<std::optional<CodedColumn>>;

  void write_segment(uint32_t rows, bool seal, uint32_t partition, CodedColumns& coded,
                     std::span<const uint32_t> sources);
  void write_partitions(uint32_t rows, std::span<const std::vector<uint32_t>> partitions,
                        CodedColumns& coded, std::span<const uint32_t> sources);

  const OlapTable* table_;
  std::vector<ColumnBuffer> columns_;
  size_t row_count_ = 0;
};

// Calls `work` for each number below `count`, in parallel if there are enough rows to be worth it.
void for_each_column(size_t count, size_t rows, const std::function<void(int)>& work);

}  // namespace olap
