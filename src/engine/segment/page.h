// A page: up to kPageRows codes of one column, bit-packed or in runs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "engine/segment/bit_packing.h"

namespace olap {

inline constexpr uint32_t kPageRows = 32768;

// Without the empty statement, GCC drops calls of functions that only prefetch.
inline void start_fetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

struct PageStats {
  uint64_t min_code;  // of the rows that are not NULL; both 0 if all are
  uint64_t max_code;
  uint32_t null_count;
  uint32_t encoded_bytes;
};

// All that is stored about a page beside its bytes.
struct PagePlan {
  PageStats stats;
  uint32_t run_count;  // 0 if it is bit-packed
};

// No page of codes up to `max_code` takes more.
size_t max_page_bytes(uint32_t row_count, uint64_t max_code);
// Chooses the encoding of one page's codes.
PagePlan plan_page(std::span<const uint64_t> codes);
// `out` is aligned to 64, and has room for the plan's encoded_bytes.
void encode_page(std::span<const uint64_t> codes, const PagePlan& plan, char* out);

// Rows are numbered from the start of the page. No code comes out that its statistics exclude.
class Page {
 public:
  // Throws Damage unless the plan is consistent. `data` has the plan's encoded_bytes.
  Page(const PagePlan& plan, uint32_t row_count, const char* data);

  [[nodiscard]] uint32_t run_count() const { return run_count_; }

  template <typename Code>
  void decode(uint32_t first_row, uint32_t count, Code* out) const;

  // Reads the leading `rows`, numbered from the start of the segment, that lie in one page with the
  // first. Returns how many those are.
  template <typename Code>
  size_t fetch(std::span<const uint32_t> rows, Code* out) const;

  // Shortcuts past decoding, for whole blocks of a bit-packed page. Otherwise they do nothing, and
  // say so. A mask has a bit for each of the `count` rows.

  // The sum of the codes of `live` rows without a NULL: those in the mask, or all if there is none.
  [[nodiscard]] std::optional<uint64_t> sum(uint32_t first_row, uint32_t count,
                                            const uint64_t* mask, uint32_t live) const;
  // Clears the bit of each row whose code is outside the bounds.
  bool narrow(uint32_t first_row, uint32_t count, uint64_t least, uint64_t greatest,
              uint64_t* mask) const;

  // Starts to load what fetching a row will read.
  void prefetch(uint32_t row) const {
    for (const Plane& plane : {low_, high_}) {
      if (plane.words != nullptr && plane.width > 0) {
        start_fetch(plane.word_of(row));
        start_fetch(plane.word_of(row) + kPlaneLanes);
      }
    }
  }

 private:
  [[nodiscard]] bool is_one_plane(uint32_t first_row, uint32_t count) const;
  template <typename Code>
  void decode_runs(uint32_t first_row, uint32_t count, Code* out) const;
  [[nodiscard]] uint32_t find_run(uint32_t row) const;
  [[nodiscard]] uint64_t run_code(uint32_t run) const;

  Frame frame_;
  uint32_t row_count_;
  uint32_t run_count_;
  Plane low_;
  Plane high_;
  const uint16_t* run_last_rows_ = nullptr;
  const void* run_numbers_ = nullptr;
};

}  // namespace olap
