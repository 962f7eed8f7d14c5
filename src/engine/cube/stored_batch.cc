#include "engine/cube/stored_batch.h"

#include <algorithm>

namespace olap {

StoredRows StoredRows::subset(Positions positions, Arena& arena) const {
  auto* picked = arena.allocate<uint32_t>(positions.size());
  std::ranges::transform(positions, picked, [this](uint16_t position) {
    return list != nullptr ? list[position] : first + position;
  });
  return {.count = static_cast<uint32_t>(positions.size()), .list = picked};
}

template <typename Code>
const Code* read_codes(const Column& column, StoredRows rows, Arena& arena) {
  if (rows.list != nullptr) {
    Code* codes = arena.allocate<Code>(rows.count);
    column.fetch({rows.list, rows.count}, codes);
    return codes;
  }
  const uint32_t start = rows.first / kBlockRows * kBlockRows;
  const uint32_t end = rows.first + rows.count;
  Code* codes = arena.allocate<Code>(size_t{blocks_for(end - start)} * kBlockRows);
  for (uint32_t row = start; row < end;) {
    const uint32_t count = std::min(end - row, kPageRows - row % kPageRows);
    column.decode(row, count, codes + (row - start));
    row += count;
  }
  return codes + (rows.first - start);
}

template const uint32_t* read_codes(const Column&, StoredRows, Arena&);
template const uint64_t* read_codes(const Column&, StoredRows, Arena&);

Vector read_values(const Column& column, StoredRows rows, const Shape& as, Arena& arena) {
  const CodeBook& book = column.book();
  return book.max_code > UINT32_MAX
             ? book.decode({read_codes<uint64_t>(column, rows, arena), rows.count}, as, arena)
             : book.decode({read_codes<uint32_t>(column, rows, arena), rows.count}, as, arena);
}

StoredBatch::StoredBatch(std::span<const Shape> shapes, const ColumnPtr* columns, StoredRows rows,
                         Arena& arena, Origin origin)
    : CachingBatch(shapes, rows.count, arena, origin),
      columns_(columns),
      rows_(rows),
      codes_(arena.allocate<const uint32_t*>(shapes.size())) {
  std::fill_n(codes_, shapes.size(), nullptr);
}

const CodeBook* StoredBatch::code_book(int column) {
  const CodeBook& book = columns_[column]->book();
  return book.max_code > UINT32_MAX ? nullptr : &book;
}

std::shared_ptr<const CodeBook> StoredBatch::hold_code_book(int column) {
  return {columns_[column], code_book(column)};
}

const uint32_t* StoredBatch::codes(int column) {
  if (codes_[column] == nullptr) {
    codes_[column] = read_codes<uint32_t>(*columns_[column], rows_, arena());
  }
  return codes_[column];
}

Vector StoredBatch::compute(int column) {
  const CodeBook* book = code_book(column);
  return book != nullptr ? book->decode({codes(column), size()}, shapes()[column], arena())
                         : read_values(*columns_[column], rows_, shapes()[column], arena());
}

Batch& batch_of_one_column(std::span<const Shape> shapes, const Vector& values, uint32_t size,
                           Arena& arena) {
  auto* columns = arena.allocate<Vector>(shapes.size());
  std::fill_n(columns, shapes.size(), values);
  return arena.create<VectorBatch>(shapes, columns, size, arena);
}

}  // namespace olap
