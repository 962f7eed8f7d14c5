// Reading an encoded set of a segment's rows; abi/row_set.h makes them.
//
//   uint32 n                      the pages that have a row in the set
//   {uint32 page, uint32 end}[n]  ascending; `end` is where the page's body ends, from the first
//   bodies                        a bit for each row of the page, or fewer bytes: uint16 rows
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/abi/value.h"
#include "engine/index/row_mask.h"
#include "engine/index/row_range.h"

namespace olap {

// Borrows bytes from olap_row_set_encode, and trusts them.
class RowSet {
 public:
  explicit RowSet(OlapBytes encoded);

  [[nodiscard]] bool empty() const { return page_count_ == 0; }
  // True if a page that holds one of the rows has a row in the set.
  [[nodiscard]] bool is_near(RowRange rows) const;

  // Clears the set's rows in a mask that lies within one page. Its bit 0 is row `first`, a
  // multiple of kWordRows.
  void clear_in(RowMask mask, uint32_t first) const;
  // Removes the set's rows from those at `start` and after, which ascend.
  void remove_from(std::vector<uint32_t>& rows, size_t start) const;

 private:
  [[nodiscard]] uint32_t first_entry_from(uint32_t page) const;
  [[nodiscard]] std::string_view body_of(uint32_t page) const;

  const char* bytes_;
  uint32_t page_count_;
};

}  // namespace olap
