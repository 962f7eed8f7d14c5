// A segment's summary: all that pruning and planning need, read without touching a chunk.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "engine/abi/segment.h"
#include "engine/values/shape.h"

namespace olap {

inline constexpr uint16_t kFormatVersion = 1;
inline constexpr uint32_t kMaxSegmentRows = uint32_t{1} << 28;
// A summary keeps this many bytes of a column's least and greatest value.
inline constexpr size_t kBoundBytes = 32;

struct ContentHash {
  uint64_t low = 0;
  uint64_t high = 0;

  bool operator==(const ContentHash&) const = default;
};

// Every format version starts with the same two fields.
struct SummaryHeader {
  uint32_t checksum = 0;  // of the rest of the summary
  uint16_t version = kFormatVersion;
  uint8_t sealed = 0;
  uint8_t star_tree_count = 0;
  uint16_t column_count = 0;
  uint16_t sort_count = 0;
  uint32_t row_count = 0;
  uint32_t chunk_count = 0;
  uint32_t partition = 0;
  uint32_t partition_count = 0;  // 0 if the rows may belong to any partition
  uint32_t partition_column_id = 0;
  ContentHash hash{};  // of the first chunk, which holds the checksums of the others
};

// How a column was written, for olap.columns and to tell when it is out of date.
struct ColumnStorage {
  uint32_t stored_bytes = 0;
  uint32_t index_bytes = 0;
  uint16_t requested_indexes = 0;  // OlapIndexKind bits
  uint8_t requested_encoding = 0;  // an OlapEncoding
  uint8_t encodings = 0;           // OlapEncodingUsed bits
};

struct ColumnSummary {
  uint32_t id = 0;
  Shape shape;  // its range is the least and greatest word exactly
  uint32_t null_count = 0;
  uint32_t indexes = 0;  // OlapIndexKind bits of the parts that exist
  uint32_t term_version = 0;
  bool stored = true;   // false for a column that was added later, and so is a constant
  bool sorted = false;  // as Column::sorted()

  // Of kBytes, unless all rows are NULL. No value is less than `min_bytes`. No value is greater
  // than `max_bytes`, except, if `max_is_prefix`, those that start with it.
  bool min_is_prefix = false;
  bool max_is_prefix = false;
  std::string_view min_bytes;
  std::string_view max_bytes;

  ColumnStorage storage;
};

// A view that borrows both arguments. It checks whatever it reads, but not the checksum, and
// allocates nothing.
class Summary {
 public:
  Summary(const OlapTable& table, const OlapSegment& segment);

  [[nodiscard]] const SummaryHeader& header() const { return header_; }
  [[nodiscard]] uint32_t row_count() const { return header_.row_count; }
  [[nodiscard]] bool sealed() const { return header_.sealed != 0; }

  // `column` is a position in the table.
  [[nodiscard]] ColumnSummary column(int column) const;

  // The rows are ordered by the codes of these columns, so NULLs come first. They may differ from
  // the table's present sort_by, and may have been dropped.
  [[nodiscard]] int sort_count() const { return header_.sort_count; }
  [[nodiscard]] uint32_t sort_column_id(int key) const;

  // True if the rows were split as the table's are now; or not at all, if it is not partitioned.
  [[nodiscard]] bool is_partitioned_as_table() const;

  // Those that the table asked for when the segment was sealed.
  [[nodiscard]] int star_tree_count() const { return header_.star_tree_count; }
  [[nodiscard]] OlapStarTreeSummary star_tree(int number) const;

  [[nodiscard]] const OlapTable& table() const { return *table_; }
  [[nodiscard]] int64_t segment_id() const { return segment_id_; }

  // Throws the error for damaged data, naming the table, the segment and the column if not -1.
  [[noreturn]] void corrupt(std::string_view fault, int column = -1) const;

 private:
  [[nodiscard]] const char* find_record(uint32_t id) const;
  [[nodiscard]] std::string_view bound_at(uint64_t place, int column) const;

  const OlapTable* table_;
  int64_t segment_id_;
  std::string_view bytes_;
  SummaryHeader header_;
};

// Fills in the header's counts of columns, sort keys and trees, and cuts the bounds of bytes.
std::string write_summary(SummaryHeader header, std::span<const ColumnSummary> columns,
                          std::span<const uint32_t> sort_column_ids,
                          std::span<const OlapStarTreeSummary> star_trees = {});

}  // namespace olap
