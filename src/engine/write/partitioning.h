// Splitting the rows that are to be sealed by the table's partition_by.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/write/coding.h"

namespace olap {

// The numbers of each partition's rows, ascending. `key` is the table's partition column.
std::vector<std::vector<uint32_t>> rows_by_partition(const OlapTable& table, const CodedColumn& key,
                                                     uint32_t row_count);

// Writes the values of up to kBatchRows rows, which borrow from the column and the arena.
void read_values(const CodedColumn& column, std::span<const uint32_t> rows, Arena& arena,
                 OlapValue* values);

}  // namespace olap
