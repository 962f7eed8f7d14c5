// A summary is, without padding:
//
//   SummaryHeader
//   ColumnRecord of each column, by ascending id
//   uint32 id of each sort column
//   the bounds of the columns of bytes
#include "engine/segment/summary.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "engine/runtime/error.h"

namespace olap {
namespace {

static_assert(std::endian::native == std::endian::little, "segments are stored little-endian");

enum RecordFlag : uint8_t { kSorted = 1, kMinIsPrefix = 2, kMaxIsPrefix = 4 };

struct ColumnRecord {
  uint32_t id;
  uint8_t type;
  uint8_t form;
  uint8_t scale;
  uint8_t flags;
  int64_t min;  // a word; or, of bytes, the bound's offset in the summary above a byte of its size
  int64_t max;
  uint32_t null_count;
  uint32_t max_distinct;
  uint32_t max_length;
  uint32_t indexes;
  uint32_t reserved;
  ColumnStorage storage;
};
static_assert(std::has_unique_object_representations_v<ColumnRecord>);
static_assert(std::has_unique_object_representations_v<SummaryHeader>);

constexpr int kBoundSizeBits = 8;

template <typename T>
T load(const char* bytes) {
  T item;
  std::memcpy(&item, bytes, sizeof(T));
  return item;
}

size_t sort_ids_offset(const SummaryHeader& header) {
  return sizeof(SummaryHeader) + header.column_count * sizeof(ColumnRecord);
}

size_t bounds_offset(const SummaryHeader& header) {
  return sort_ids_offset(header) + header.sort_count * sizeof(uint32_t);
}

bool read_bound(std::string_view summary, uint64_t place, std::string_view& bound) {
  const uint64_t offset = place >> kBoundSizeBits;
  const auto size = static_cast<uint8_t>(place);
  if (offset + size > summary.size()) {
    return false;
  }
  bound = summary.substr(offset, size);
  return true;
}

int64_t append_bound(std::string& summary, std::string_view value) {
  const std::string_view bound = value.substr(0, kBoundBytes);
  const size_t place = summary.size() << kBoundSizeBits | bound.size();
  summary += bound;
  return static_cast<int64_t>(place);
}

bool is_valid(const Shape& shape, bool all_null) {
  const Shape widest = widest_shape(shape.type);
  const bool is_decimal = shape.form == Form::kDecimal || shape.form == Form::kMixedDecimal;
  if (is_decimal ? shape.type != OLAP_NUMERIC || shape.scale > OLAP_MAX_DECIMAL_SCALE
                 : shape.form != widest.form || shape.scale != 0) {
    return false;
  }
  if (shape.form == Form::kBytes) {
    return all_null == (shape.max_distinct == 0);
  }
  return all_null == shape.range.empty() && shape.range.min >= widest.range.min &&
         shape.range.max <= widest.range.max;
}

ColumnSummary constant_summary(const OlapColumn& column, uint32_t row_count) {
  ColumnSummary summary;
  summary.id = column.id;
  summary.shape = shape_of(column.type, column.missing);
  summary.null_count = summary.shape.nullable ? row_count : 0;
  summary.stored = false;
  summary.sorted = true;
  if (column.missing.kind == OLAP_VALUE_BYTES) {
    summary.min_bytes = summary.max_bytes = bytes_of(column.missing);
  }
  return summary;
}

ColumnRecord write_record(const ColumnSummary& column, std::string& summary) {
  ColumnRecord record{.id = column.id,
                      .type = static_cast<uint8_t>(column.shape.type),
                      .form = static_cast<uint8_t>(column.shape.form),
                      .scale = column.shape.scale,
                      .flags = 0,
                      .min = column.shape.range.min,
                      .max = column.shape.range.max,
                      .null_count = column.null_count,
                      .max_distinct = static_cast<uint32_t>(column.shape.max_distinct),
                      .max_length = column.shape.max_length,
                      .indexes = column.indexes,
                      .reserved = 0,
                      .storage = column.storage};
  record.flags |= column.sorted ? kSorted : 0;
  if (column.shape.form == Form::kBytes) {
    record.min = append_bound(summary, column.min_bytes);
    record.max = append_bound(summary, column.max_bytes);
    record.flags |= column.min_bytes.size() > kBoundBytes ? kMinIsPrefix : 0;
    record.flags |= column.max_bytes.size() > kBoundBytes ? kMaxIsPrefix : 0;
  }
  return record;
}

}  // namespace

Summary::Summary(const OlapTable& table, const OlapSegment& segment)
    : table_(&table), segment_id_(segment.id), bytes_(segment.summary.data, segment.summary.size) {
  if (bytes_.size() < sizeof(header_)) {
    corrupt("its summary is cut short");
  }
  header_ = load<SummaryHeader>(bytes_.data());
  if (header_.version != kFormatVersion) {
    corrupt("its format version, " + std::to_string(header_.version) + ", is unknown");
  }
  if (bytes_.size() < bounds_offset(header_) || header_.row_count == 0 ||
      header_.row_count > kMaxSegmentRows || header_.chunk_count == 0) {
    corrupt("its summary is not valid");
  }
}

const char* Summary::find_record(uint32_t id) const {
  const auto record_at = [this](size_t position) {
    return bytes_.data() + sizeof(SummaryHeader) + position * sizeof(ColumnRecord);
  };
  size_t low = 0;
  size_t high = header_.column_count;
  // Ids count from 1 until a column is dropped, so the first guess is usually right.
  size_t guess = std::min<size_t>(id - 1, high - 1);
  for (; low < high; guess = (low + high) / 2) {
    const auto found = load<uint32_t>(record_at(guess));
    if (found == id) {
      return record_at(guess);
    }
    if (found < id) {
      low = guess + 1;
    } else {
      high = guess;
    }
  }
  return nullptr;
}

ColumnSummary Summary::column(int column) const {
  const OlapColumn& definition = table_->columns[column];
  const char* found = find_record(definition.id);
  if (found == nullptr) {
    return constant_summary(definition, row_count());
  }
  const auto record = load<ColumnRecord>(found);
  ColumnSummary summary;
  summary.id = record.id;
  summary.shape = {definition.type, Form{record.form}, record.scale, record.null_count > 0};
  summary.null_count = record.null_count;
  summary.indexes = record.indexes;
  summary.sorted = (record.flags & kSorted) != 0;
  summary.storage = record.storage;
  bool valid = record.type == definition.type && record.null_count <= row_count();
  if (summary.shape.form == Form::kBytes) {
    summary.shape.max_distinct = record.max_distinct;
    summary.shape.max_length = record.max_length;
    summary.min_is_prefix = (record.flags & kMinIsPrefix) != 0;
    summary.max_is_prefix = (record.flags & kMaxIsPrefix) != 0;
    valid = valid && read_bound(bytes_, record.min, summary.min_bytes) &&
            read_bound(bytes_, record.max, summary.max_bytes);
  } else {
    summary.shape.range = {record.min, record.max};
  }
  if (!valid || !is_valid(summary.shape, record.null_count == row_count())) {
    corrupt("its summary does not fit the column's type", column);
  }
  return summary;
}

uint32_t Summary::sort_column_id(int key) const {
  return load<uint32_t>(bytes_.data() + sort_ids_offset(header_) + key * sizeof(uint32_t));
}

void Summary::corrupt(std::string_view fault, int column) const {
  std::string message;
  if (column >= 0) {
    message = std::string("column \"") + table_->columns[column].name + "\" of ";
  }
  message += "segment " + std::to_string(segment_id_) + " of table \"" + table_->name +
             "\" is damaged: " + std::string(fault);
  throw Error(sqlstate::kDataCorrupted, message, "Restore the table from a backup.");
}

std::string write_summary(SummaryHeader header, std::span<const ColumnSummary> columns,
                          std::span<const uint32_t> sort_column_ids) {
  header.column_count = columns.size();
  header.sort_count = sort_column_ids.size();
  std::string summary(bounds_offset(header), '\0');
  std::vector<ColumnRecord> records;
  records.reserve(columns.size());
  for (const ColumnSummary& column : columns) {
    records.push_back(write_record(column, summary));
  }
  std::ranges::sort(records, {}, &ColumnRecord::id);

  auto* out = reinterpret_cast<std::byte*>(summary.data());
  out = std::ranges::copy(std::as_bytes(std::span(&header, 1)), out).out;
  out = std::ranges::copy(std::as_bytes(std::span(records)), out).out;
  std::ranges::copy(std::as_bytes(sort_column_ids), out);
  return summary;
}

}  // namespace olap
