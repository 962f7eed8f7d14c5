// A posting: a stored set of rows, read in place.
//
// It is a Roaring bitmap in the portable format, or, if that would be no shorter, the rows as
// 32-bit numbers. The size tells which.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/index/row_range.h"

namespace olap {

// A Roaring container holds the rows that differ only in their low 16 bits.
inline constexpr uint32_t kContainerRows = 65536;

// `rows` ascend.
void write_posting(std::span<const uint32_t> rows, std::string& out);

// Borrows its bytes. Whatever they hold, it stays within them and within what it is asked for, or
// throws Damage.
class Posting {
 public:
  Posting(std::string_view bytes, uint32_t row_count);

  // Sets the bits of the rows in `window`, which lies within one container and starts at a multiple
  // of 64. Bit 0 is its first row. Other bits of its last word may be set too.
  void mark(RowRange window, uint64_t* mask) const;
  // Sets bit i if it has rows[i]. The rows ascend, and there is at least one.
  void probe(std::span<const uint32_t> rows, uint64_t* found) const;
  // Appends the rows in `window`, in ascending order.
  void collect(RowRange window, std::vector<uint32_t>& out) const;
  // From the cardinalities alone, for a window that cuts no container's rows in two.
  [[nodiscard]] uint32_t count(RowRange window) const;

 private:
  class Container;

  [[nodiscard]] uint32_t key(uint32_t index) const;
  [[nodiscard]] uint32_t cardinality(uint32_t index) const;
  [[nodiscard]] uint32_t first_container_from(uint32_t row) const;
  [[nodiscard]] Container container(uint32_t index) const;
  [[nodiscard]] Container container_at(uint32_t index, size_t offset) const;

  [[nodiscard]] uint32_t plain_row(uint32_t index) const;
  [[nodiscard]] uint32_t first_plain_from(uint32_t row) const;
  void collect_containers(RowRange window, std::vector<uint32_t>& out) const;

  std::string_view bytes_;
  bool plain_ = false;
  uint32_t size_ = 0;  // of rows if plain, and else of containers
  const char* run_flags_ = nullptr;
  const char* descriptions_ = nullptr;
  const char* offsets_ = nullptr;  // the format leaves them out of some short bitmaps
};

}  // namespace olap
