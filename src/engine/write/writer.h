// OlapWriter: the rows that a statement or a stream has yet to store.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "engine/abi/segment.h"
#include "engine/write/row_buffer.h"

namespace olap {

class TableCopy;

// Finds buffered rows by the hashes of their keys. Only a writer that is searched pays for it.
struct HashChains {
  std::vector<uint32_t> last;      // of each slot: its last row plus 1, or 0
  std::vector<uint32_t> previous;  // of each row that is linked so far: the same
};

}  // namespace olap

struct OlapWriter {
  // Rows are numbered through all the buffers.
  [[nodiscard]] size_t row_count() const {
    return buffers.empty()
               ? 0
               : (buffers.size() - 1) * buffers[0].row_count() + buffers.back().row_count();
  }

  // Borrows its bytes until the writer changes.
  [[nodiscard]] OlapValue value(int column, size_t row) const {
    const size_t full = buffers[0].row_count();
    return row < full ? buffers[0].column(column).value(row)
                      : buffers[row / full].column(column).value(row % full);
  }

  std::shared_ptr<const olap::TableCopy> table;
  // Each but the last has segment_rows rows, until an upsert has removed some.
  std::vector<olap::RowBuffer> buffers;
  olap::HashChains chains;
};
