#include "engine/sort/row_format.h"

#include <algorithm>
#include <limits>

#include "engine/runtime/error.h"

namespace olap {

RowFormat::RowFormat(std::span<const Shape> shapes, std::span<const OlapSortKey> keys)
    : shapes_(shapes) {
  keys_.reserve(keys.size());
  for (const OlapSortKey& key : keys) {
    keys_.emplace_back(key, shapes[key.column]);
  }
}

const Vector* RowFormat::columns_to_write(Batch& batch) const {
  auto* columns = batch.arena().allocate<Vector>(shapes_.size());
  for (size_t column = 0; column < shapes_.size(); ++column) {
    Vector& vector = columns[column] = batch.values(static_cast<int>(column));
    if (shapes_[column].form == Form::kFloat) {
      vector.values = to_words(vector, shapes_[column], batch.size(), batch.arena());
    }
  }
  return columns;
}

std::string_view RowFormat::write(const Vector* columns, uint32_t position, Arena& arena) const {
  const size_t fixed_size = cell_offset(shapes_.size());
  size_t size = fixed_size;
  for (size_t column = 0; column < shapes_.size(); ++column) {
    size += shapes_[column].form == Form::kBytes ? columns[column].bytes()[position].size() : 0;
  }
  if (size > std::numeric_limits<uint32_t>::max()) {
    throw Error(sqlstate::kProgramLimit, "cannot sort a row of more than 4 GB");
  }
  char* row = arena.allocate_text(size);
  auto end = static_cast<uint32_t>(fixed_size);
  for (size_t column = 0; column < shapes_.size(); ++column) {
    char* cell = row + cell_offset(column);
    *cell = columns[column].is_null(position) ? 1 : 0;
    if (shapes_[column].form == Form::kBytes) {
      const std::string_view text = columns[column].bytes()[position];
      const Extent extent{end, static_cast<uint32_t>(text.size())};
      std::memcpy(cell + 1, &extent, sizeof extent);
      std::ranges::copy(text, row + end);
      end += extent.size;
    } else {
      std::memcpy(cell + 1, columns[column].words() + position, sizeof(int64_t));
    }
  }
  std::memcpy(row, &end, sizeof end);
  return {row, size};
}

Vector RowFormat::read_column(std::span<const char* const> rows, size_t column,
                              Arena& arena) const {
  const size_t offset = cell_offset(column);
  auto* flags = arena.allocate<uint8_t>(rows.size());
  uint8_t any_null = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    flags[i] = rows[i][offset];
    any_null |= flags[i];
  }
  const uint8_t* nulls = any_null != 0 ? flags : nullptr;
  if (shapes_[column].form == Form::kBytes) {
    auto* texts = arena.allocate<std::string_view>(rows.size());
    std::ranges::transform(rows, texts,
                           [=](const char* row) { return text_of(row, row + offset); });
    return {texts, nulls};
  }
  auto* words = arena.allocate<int64_t>(rows.size());
  std::ranges::transform(rows, words,
                         [=](const char* row) { return load<int64_t>(row + offset + 1); });
  return from_words(words, nulls, shapes_[column], static_cast<uint32_t>(rows.size()), arena);
}

const Vector* RowFormat::read(std::span<const char* const> rows, Arena& arena) const {
  auto* columns = arena.allocate<Vector>(shapes_.size());
  for (size_t column = 0; column < shapes_.size(); ++column) {
    columns[column] = read_column(rows, column, arena);
  }
  return columns;
}

}  // namespace olap
