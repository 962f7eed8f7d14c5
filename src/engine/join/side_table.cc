#include "engine/join/side_table.h"

#include <algorithm>
#include <numeric>

#include "engine/scan/segment_work.h"

namespace olap {

SideTable::SideTable(std::span<const Shape> shapes, SideRows& rows)
    : size_(rows.size()),
      keyed_(rows.set_null_keys_aside()),
      keys_(Buffer::zeroed((size_t{size_} + 1) * sizeof(uint32_t))),
      index_(shapes.first(rows.key_count()), rows, keyed_, keys_.as<uint32_t>() + 1),
      origin_{new_origin_id(), size_} {
  if (index_.size() < keyed_) {
    list_rows_by_key();
  }
  for (size_t column = rows.key_count(); column < shapes.size(); ++column) {
    columns_.push_back(std::make_shared<SideColumn>(shapes[column], rows, column));
  }
}

// A counting sort.
void SideTable::list_rows_by_key() {
  const size_t key_count = size_t{index_.size()} + 2;
  starts_ = Buffer::zeroed(key_count * sizeof(uint32_t));
  rows_ = Buffer(keyed_ * sizeof(uint32_t));
  const std::span ends(starts_.as<uint32_t>(), key_count);
  for (uint32_t row = 1; row <= keyed_; ++row) {
    most_repeats_ = std::max(most_repeats_, ++ends[key_of(row)]);
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (uint32_t row = keyed_; row > 0; --row) {
    rows_.as<uint32_t>()[--ends[key_of(row)]] = row;
    if (row % kBatchRows == 0) {
      checkpoint();
    }
  }
}

}  // namespace olap
