#include "engine/write/partitioning.h"

#include <algorithm>

#include "engine/segment/cancellable_loop.h"
#include "engine/segment/partition.h"

namespace olap {

std::vector<std::vector<uint32_t>> rows_by_partition(const OlapTable& table, const CodedColumn& key,
                                                     uint32_t row_count) {
  const CodeBook& book = key.book;
  std::vector<std::vector<uint32_t>> partitions(table.partition_count);
  for_each_index(row_count, [&](size_t row) {
    OlapValue value{};
    if (const uint64_t code = key.code(row); code != kNullCode) {
      value = book.kind == CodeBook::Kind::kBytes ? bytes_value(book.bytes(code))
                                                  : word_value(book.shape, book.word(code));
    }
    partitions[partition_of(book.shape.type, value, table.partition_count)].push_back(row);
  });
  return partitions;
}

void read_values(const CodedColumn& column, std::span<const uint32_t> rows, Arena& arena,
                 OlapValue* values) {
  auto* codes = arena.allocate<uint64_t>(rows.size());
  std::ranges::transform(rows, codes, [&](uint32_t row) { return column.code(row); });
  column.book.decode_values({codes, rows.size()}, arena, values);
}

}  // namespace olap
