// A summary is, without padding:
//
//   SummaryHeader
//   ColumnRecord of each column, by ascending id
//   uint32 id of each sort column
//   OlapStarTreeSummary of each star-tree
//   the bounds of the columns of bytes
#include "engine/segment/summary.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "engine/runtime/error.h"
#include "engine/runtime/raw_bytes.h"

namespace olap {
namespace {

static_assert(std::endian::native == std::endian::little, "segments are stored little-endian");

enum RecordFlag : uint8_t { kSorted = 1, kMinIsPrefix = 2, kMaxIsPrefix = 4 };

// Read in place, at any address: copying one first made pruning several times as slow.
struct [[gnu::packed]] ColumnRecord {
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
  uint32_t term_version;
  std::array<char, sizeof(ColumnStorage)> storage;
};
static_assert(std::has_unique_object_representations_v<ColumnRecord>);
static_assert(std::has_unique_object_representations_v<SummaryHeader>);
static_assert(sizeof(SummaryHeader) == 48 && sizeof(ColumnRecord) == 56 &&
                  sizeof(OlapStarTreeSummary) == 40,
              "segments store these");

constexpr int kBoundSizeBits = 8;

uint32_t checksum_of(std::string_view summary) {
  summary.remove_prefix(sizeof(SummaryHeader::checksum));
  return static_cast<uint32_t>(XXH3_64bits(summary.data(), summary.size()));
}

bool has_right_checksum(std::string_view summary) {
  return summary.size() >= sizeof(SummaryHeader) &&
         item_at<uint32_t>(summary.data()) == checksum_of(summary);
}

size_t sort_ids_offset(const SummaryHeader& header) {
  return sizeof(SummaryHeader) + header.column_count * sizeof(ColumnRecord);
}

size_t star_trees_offset(const SummaryHeader& header) {
  return sort_ids_offset(header) + header.sort_count * sizeof(uint32_t);
}

size_t bounds_offset(const SummaryHeader& header) {
  return star_trees_offset(header) + header.star_tree_count * sizeof(OlapStarTreeSummary);
}

int64_t append_bound(std::string& summary, std::string_view value) {
  const std::string_view bound = value.substr(0, kBoundBytes);
  const size_t place = summary.size() << kBoundSizeBits | bound.size();
  summary += bound;
  return static_cast<int64_t>(place);
}

const auto kWidestShapes = [] {
  std::array<Shape, OLAP_OPAQUE + 1> shapes;
  for (int type = OLAP_BOOL; type <= OLAP_OPAQUE; ++type) {
    shapes[type] = widest_shape(static_cast<OlapType>(type));
  }
  return shapes;
}();

// Of all the words that are NaN, operators know only one.
bool is_float_range(int64_t min, int64_t max) {
  using Limits = std::numeric_limits<double>;
  return min >= float_to_word(-Limits::infinity()) &&
         (max <= float_to_word(Limits::infinity()) || max == float_to_word(Limits::quiet_NaN()));
}

bool is_valid(const ColumnRecord& record, OlapType type, uint32_t row_count) {
  const Shape& widest = kWidestShapes[type];
  const Form form{record.form};
  const bool is_decimal = form == Form::kDecimal || form == Form::kMixedDecimal;
  const bool form_fits = is_decimal ? type == OLAP_NUMERIC && record.scale <= OLAP_MAX_DECIMAL_SCALE
                                    : form == widest.form && record.scale == 0;
  if (record.type != type || !form_fits || record.null_count > row_count) {
    return false;
  }
  const bool all_null = record.null_count == row_count;
  if (form == Form::kBytes) {
    return all_null == (record.max_distinct == 0);
  }
  return all_null == (record.min > record.max) && record.min >= widest.range.min &&
         record.max <= widest.range.max &&
         (form != Form::kFloat || is_float_range(record.min, record.max));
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
                      .term_version = column.term_version,
                      .storage = std::bit_cast<decltype(record.storage)>(column.storage)};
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
    corrupt("its summary or its deletes do not match their checksum");
  }
  std::memcpy(static_cast<void*>(&header_), bytes_.data(), sizeof(header_));
  if (header_.version > kFormatVersion && has_right_checksum(bytes_)) {
    throw Error(sqlstate::kNotSupported,
                std::string("table \"") + table.name + "\" has a segment of format " +
                    std::to_string(header_.version) + ", which this olap_fdw cannot read",
                "Install the newer version that wrote it.");
  }
  if (header_.version != kFormatVersion || bytes_.size() < bounds_offset(header_) ||
      header_.row_count == 0 || header_.row_count > kMaxSegmentRows || header_.chunk_count == 0) {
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
    const auto found = item_at<uint32_t>(record_at(guess));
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
  const auto& record = *reinterpret_cast<const ColumnRecord*>(found);
  if (!is_valid(record, definition.type, row_count())) {
    corrupt("its summary does not fit the column's type", column);
  }
  const bool is_bytes = Form{record.form} == Form::kBytes;
  return {.id = record.id,
          .shape = {.type = definition.type,
                    .form = Form{record.form},
                    .scale = record.scale,
                    .nullable = record.null_count > 0,
                    .range = is_bytes ? WordRange{} : WordRange{record.min, record.max},
                    .max_distinct = is_bytes ? record.max_distinct : kUnknownCount,
                    .max_length = is_bytes ? record.max_length : kUnknownLength},
          .null_count = record.null_count,
          .indexes = record.indexes,
          .term_version = record.term_version,
          .sorted = (record.flags & kSorted) != 0,
          .min_is_prefix = (record.flags & kMinIsPrefix) != 0,
          .max_is_prefix = (record.flags & kMaxIsPrefix) != 0,
          .min_bytes = is_bytes ? bound_at(record.min, column) : std::string_view{},
          .max_bytes = is_bytes ? bound_at(record.max, column) : std::string_view{},
          .storage = std::bit_cast<ColumnStorage>(record.storage)};
}

std::string_view Summary::bound_at(uint64_t place, int column) const {
  const uint64_t offset = place >> kBoundSizeBits;
  const auto size = static_cast<uint8_t>(place);
  if (offset + size > bytes_.size()) {
    corrupt("its summary is cut short", column);
  }
  return {bytes_.data() + offset, size};
}

uint32_t Summary::sort_column_id(int key) const {
  return item_at<uint32_t>(bytes_.data() + sort_ids_offset(header_) + key * sizeof(uint32_t));
}

bool Summary::is_partitioned_as_table() const {
  return header_.partition_count == table_->partition_count &&
         (header_.partition_count == 0 ||
          header_.partition_column_id == table_->columns[table_->partition_column].id);
}

OlapStarTreeSummary Summary::star_tree(int number) const {
  OlapStarTreeSummary tree;
  std::memcpy(&tree, bytes_.data() + star_trees_offset(header_) + number * sizeof(tree),
              sizeof(tree));
  return tree;
}

void Summary::corrupt(std::string_view fault, int column) const {
  std::string message;
  if (column >= 0) {
    message = std::string("column \"") + table_->columns[column].name + "\" of ";
  }
  message += "segment " + std::to_string(segment_id_) + " of table \"" + table_->name +
             "\" is damaged: " + std::string(fault);
  throw Error(sqlstate::kDataCorrupted, message, "olap.verify() lists all the damage.");
}

std::string write_summary(SummaryHeader header, std::span<const ColumnSummary> columns,
                          std::span<const uint32_t> sort_column_ids,
                          std::span<const OlapStarTreeSummary> star_trees) {
  header.star_tree_count = star_trees.size();
  header.column_count = columns.size();
  header.sort_count = sort_column_ids.size();
  std::string summary(bounds_offset(header), '\0');
  std::vector<ColumnRecord> records;
  records.reserve(columns.size());
  for (const ColumnSummary& column : columns) {
    records.push_back(write_record(column, summary));
  }
  std::ranges::sort(records, {}, [](const ColumnRecord& record) { return record.id; });

  auto* out = reinterpret_cast<std::byte*>(summary.data());
  out = std::ranges::copy(std::as_bytes(std::span(&header, 1)), out).out;
  out = std::ranges::copy(std::as_bytes(std::span(records)), out).out;
  out = std::ranges::copy(std::as_bytes(sort_column_ids), out).out;
  std::ranges::copy(std::as_bytes(star_trees), out);
  put_item(summary.data(), 0, checksum_of(summary));
  return summary;
}

}  // namespace olap

bool olap_summary_is_intact(OlapBytes summary, int64_t row_count) {
  if (!olap::has_right_checksum({summary.data, summary.size})) {
    return false;
  }
  const auto header = olap::item_at<olap::SummaryHeader>(summary.data);
  return header.version > olap::kFormatVersion || header.row_count == row_count;
}
