#include "engine/write/row_buffer.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <optional>

#include "engine/abi/upsert.h"
#include "engine/cube/build.h"
#include "engine/index/build.h"
#include "engine/index/key_index.h"
#include "engine/segment/cancellable_loop.h"
#include "engine/segment/radix_sort.h"
#include "engine/segment/segment_builder.h"
#include "engine/write/partitioning.h"
#include "engine/write/row_sources.h"
#include "engine/write/term_lists.h"

namespace olap {
namespace {

// A column's text is addressed by 32 bits, and one more batch of rows may follow this.
constexpr size_t kFullTextBytes = size_t{1} << 30;
constexpr size_t kLeastParallelRows = 4096;
// A merge sorts an open segment from this size on, or every lookup would scan all open rows.
constexpr size_t kLeastSortedOpenRows = 4096;
// A thread that encodes a column needs about this much for each row, beside the buffer.
constexpr size_t kEncodingBytesPerRow = 64;

// The rows in the order of their codes, the first key deciding most. Keys that fit 64 bits
// together are sorted by at once, from the last such group to the first.
std::vector<uint32_t> sorted_order(std::span<const CodedColumn* const> keys, size_t rows) {
  const Buffer buffer(2 * rows * sizeof(KeyedItem));
  const std::span items(buffer.as<KeyedItem>(), rows);
  for_each_index(rows, [&](size_t row) { items[row].item = row; });
  for (auto key = keys.rbegin(); key != keys.rend();) {
    for (size_t shift = 0; key != keys.rend(); ++key) {
      const size_t width = std::max<size_t>(1, std::bit_width((*key)->book.max_code));
      if (shift + width > 64) {
        break;
      }
      for_each_index(rows, [&](size_t i) {
        items[i].key = (shift == 0 ? 0 : items[i].key) | (*key)->code(items[i].item) << shift;
      });
      shift += width;
    }
    radix_sort(items, items.data() + rows);
  }
  std::vector<uint32_t> order(rows);
  for_each_index(rows, [&](size_t row) { order[row] = items[row].item; });
  return order;
}

template <typename Code>
void gather_codes(const Code* codes, std::span<const uint32_t> order, size_t first,
                  std::span<uint64_t> out) {
  if (order.empty()) {
    std::copy_n(codes + first, out.size(), out.begin());
    return;
  }
  constexpr size_t kPrefetchRows = 64;
  for (size_t i = 0; i < out.size(); ++i) {
    start_fetch(codes + order[std::min(first + i + kPrefetchRows, order.size() - 1)]);
    out[i] = codes[order[first + i]];
  }
}

Part encode_in_order(const CodedColumn& column, uint32_t rows, std::span<const uint32_t> order) {
  return encode_column(column.book, rows, [&](uint32_t first, std::span<uint64_t> out) {
    if (column.is_wide()) {
      gather_codes(column.codes.as<uint64_t>(), order, first, out);
    } else {
      gather_codes(column.codes.as<uint32_t>(), order, first, out);
    }
  });
}

// Decodes into `memory`, whose pages the codes in order of arrival have already paid for.
void add_indexes(SegmentBuilder& builder, const OlapColumn& definition, int position,
                 GrowingMemory& memory) {
  const Column& column = builder.column(position);
  const uint32_t rows = column.row_count();
  memory.reserve_bytes(size_t{blocks_for(rows)} * kBlockRows * sizeof(uint64_t));
  const std::span codes(memory.as<uint64_t>(), rows);
  for (uint32_t row = 0; row < rows; row += kPageRows) {
    column.decode(row, std::min(kPageRows, rows - row), &codes[row]);
  }
  std::vector<IndexPart> indexes = build_indexes(codes, column.book(), definition.indexes);
  for (const OlapIndexKind kind : kIndexKinds) {
    if ((kind & definition.indexes & OLAP_TERM_INDEXES) != 0 &&
        column.book().kind == CodeBook::Kind::kBytes) {
      indexes.push_back({kind, build_term_index(position, kind, codes, column.book())});
    }
  }
  for (IndexPart& index : indexes) {
    const auto bytes = std::make_shared<const std::string>(std::move(index.bytes));
    builder.add_part({part_kind_of(index.kind), definition.id}, {*bytes, bytes});
  }
}

// The index holds the hashes, so their column is left empty.
void add_key_index(SegmentBuilder& builder, int position, const ColumnBuffer& column, uint32_t rows,
                   std::span<const uint32_t> order) {
  std::vector<uint32_t> hashes(rows);
  for_each_index(rows, [&](size_t row) {
    hashes[row] = static_cast<uint32_t>(column.value(order.empty() ? row : order[row]).integer);
  });
  builder.add_part({PartKind::kKeyIndex, 0}, write_key_index(hashes));
  builder.add_column(position, encode_constant_column(OLAP_INT64, {}, rows));
}

}  // namespace

void for_each_column(size_t count, size_t rows, const std::function<void(int)>& work) {
  const size_t affordable = settings().query_memory / 2 / (rows * kEncodingBytesPerRow);
  const size_t workers = rows < kLeastParallelRows ? 1 : std::min(count, affordable);
  std::atomic<size_t> next{0};
  run_parallel(std::clamp<int>(workers, 1, settings().max_threads), [&](int /*worker*/) {
    for (size_t column = next++; column < count; column = next++) {
      work(static_cast<int>(column));
    }
  });
}

RowBuffer::RowBuffer(const OlapTable& table)
    : table_(&table), columns_(table.columns, table.columns + table.column_count) {}

void RowBuffer::append(const OlapValue* rows, size_t count) {
  for (size_t column = 0; column < columns_.size(); ++column) {
    columns_[column].append(row_count_, rows + column, columns_.size(), count);
  }
  row_count_ += count;
}

void RowBuffer::remove_rows(std::span<const uint8_t> removed) {
  const size_t kept = std::ranges::count(removed, 0);
  if (kept < row_count_) {
    for_each_column(columns_.size(), row_count_,
                    [&](int column) { columns_[column].remove_rows(removed); });
  }
  row_count_ = kept;
}

size_t RowBuffer::room() const {
  return std::clamp<int64_t>(table_->segment_rows, 1, kMaxSegmentRows) - row_count_;
}

size_t RowBuffer::memory() const {
  size_t bytes = 0;
  for (const ColumnBuffer& column : columns_) {
    bytes += column.memory(row_count_);
  }
  return bytes;
}

int64_t RowBuffer::estimate_stored_bytes() const {
  size_t bytes = 0;
  for (const ColumnBuffer& column : columns_) {
    bytes += column.estimate_stored_bytes(row_count_);
  }
  return static_cast<int64_t>(bytes);
}

// Encoding needs the other half; in a narrow table, more than the buffer holds.
bool RowBuffer::fills_memory() const {
  const auto has_most_text = [](const auto& column) {
    return column.text_bytes() >= kFullTextBytes;
  };
  const size_t needed = std::max(memory(), row_count_ * kEncodingBytesPerRow / 2);
  return needed >= static_cast<size_t>(settings().query_memory / 2) ||
         std::ranges::any_of(columns_, has_most_text);
}

void RowBuffer::flush(bool seal, std::span<const uint32_t> sources) {
  const auto rows = static_cast<uint32_t>(std::exchange(row_count_, 0));
  if (rows == 0) {
    return;
  }
  CodedColumns coded(columns_.size());
  if (!seal || table_->partition_count == 0) {
    write_segment(rows, seal, 0, coded, sources);
    return;
  }
  const int key = table_->partition_column;
  const CodedColumn& keys =
      coded[key].emplace(columns_[key].take_codes(rows, {}, {table_->columns[key].encoding, true}));
  const auto partitions = rows_by_partition(*table_, keys, rows);
  const auto with_all = std::ranges::find(partitions, rows, &std::vector<uint32_t>::size);
  if (with_all != partitions.end()) {
    write_segment(rows, seal, with_all - partitions.begin(), coded, sources);
  } else {
    write_partitions(rows, partitions, coded, sources);
  }
}

// Each goes through a buffer of its own, so that its dictionaries hold only its own values.
void RowBuffer::write_partitions(uint32_t rows, std::span<const std::vector<uint32_t>> partitions,
                                 CodedColumns& coded, std::span<const uint32_t> sources) {
  std::vector<CodedColumn> whole(columns_.size());
  for_each_column(whole.size(), rows, [&](int column) {
    whole[column] = coded[column]
                        ? std::move(*coded[column])
                        : columns_[column].take_codes(rows, {}, {OLAP_ENCODING_AUTO, false});
  });
  for (uint32_t partition = 0; partition < partitions.size(); ++partition) {
    const std::span<const uint32_t> own_rows = partitions[partition];
    if (own_rows.empty()) {
      continue;
    }
    RowBuffer own(*table_);
    for_each_column(whole.size(), own_rows.size(), [&](int column) {
      Arena arena;
      for (size_t done = 0; done < own_rows.size(); done += kBatchRows, arena.reset()) {
        checkpoint();
        const size_t count = std::min<size_t>(kBatchRows, own_rows.size() - done);
        auto* values = arena.allocate<OlapValue>(count);
        read_values(whole[column], own_rows.subspan(done, count), arena, values);
        own.set_next_rows(column, values, done, count);
      }
    });
    CodedColumns none(whole.size());
    std::vector<uint32_t> own_sources(sources.empty() ? 0 : own_rows.size());
    for_each_index(own_sources.size(),
                   [&](size_t row) { own_sources[row] = sources[own_rows[row]]; });
    own.write_segment(own_rows.size(), true, partition, none, own_sources);
  }
}

// `coded` has the columns whose codes were taken already, in an ordered book.
void RowBuffer::write_segment(uint32_t rows, bool seal, uint32_t partition, CodedColumns& coded,
                              std::span<const uint32_t> sources) {
  const bool sort = seal || (!sources.empty() && rows >= kLeastSortedOpenRows);
  const std::span<const int> sort_by(table_->sort_by, sort ? table_->sort_by_count : 0);
  std::vector<const CodedColumn*> keys;
  for (const int key : sort_by) {
    if (!coded[key]) {
      coded[key] = columns_[key].take_codes(rows, {}, {table_->columns[key].encoding, true});
    }
    keys.push_back(&*coded[key]);
  }
  const std::vector<uint32_t> order =
      keys.empty() ? std::vector<uint32_t>{} : sorted_order(keys, rows);

  SegmentBuilder builder(*table_, seal);
  for_each_column(columns_.size(), rows, [&](int position) {
    const OlapColumn& definition = table_->columns[position];
    if (definition.id == OLAP_KEY_HASH_COLUMN) {
      add_key_index(builder, position, std::exchange(columns_[position], ColumnBuffer(definition)),
                    rows, order);
      return;
    }
    const bool indexed = (definition.indexes & (OLAP_INDEX_INVERTED | OLAP_INDEX_RANGE)) != 0 ||
                         is_tree_dimension(*table_, position);
    CodedColumn column = coded[position] ? std::move(*coded[position])
                                         : columns_[position].take_codes(
                                               rows, order, {definition.encoding, indexed});
    builder.add_column(position, encode_in_order(column, rows, order));
    if (seal && definition.indexes != 0) {
      add_indexes(builder, definition, position, column.codes);
    }
  });
  if (seal) {
    build_star_trees(*table_, rows, builder);
  }
  builder.finish(rows, partition);
  if (!sources.empty()) {
    report_row_sources(sources, order);
  }
}

}  // namespace olap
