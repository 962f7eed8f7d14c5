// Sets of rows as bits: row i is bit i % 64 of word i / 64.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace olap {

inline constexpr uint32_t kWordRows = 64;
// The kernels may write this many elements past the last that they count.
inline constexpr uint32_t kMaskSlack = 16;

using RowMask = std::span<uint64_t>;
using ConstRowMask = std::span<const uint64_t>;

constexpr uint32_t mask_words(uint32_t rows) {
  return (rows + kWordRows - 1) / kWordRows;
}

inline void set_bit(uint64_t* mask, uint32_t bit) {
  mask[bit / kWordRows] |= uint64_t{1} << (bit % kWordRows);
}

inline bool is_clear(ConstRowMask mask) {
  return std::ranges::all_of(mask, [](uint64_t word) { return word == 0; });
}

// Sets the bits from `begin` up to `end`.
void set_bits(uint64_t* mask, uint32_t begin, uint32_t end);

uint32_t count_bits(ConstRowMask mask);

// The most words from the start of the mask, in steps of `step`, that have at most `limit` bits.
struct MaskPrefix {
  uint32_t words;
  uint32_t bits;
};
MaskPrefix longest_prefix(ConstRowMask mask, uint32_t step, uint32_t limit);

// Writes `base` plus the position of each set bit, and returns how many.
uint32_t list_bits(ConstRowMask mask, uint32_t base, uint32_t* out);

// Copies the elements whose bit is set, and returns how many. It reads whole words' worth of them.
// `out` must not overlap `in`.
uint32_t compress(const uint32_t* in, ConstRowMask mask, uint32_t* out);
uint32_t compress(const uint64_t* in, ConstRowMask mask, uint64_t* out);

// Sets bit `first_bit` + i if the low 16 bits of rows[i] are among the `size` 16-bit numbers at
// `array`, which may be unaligned. Both ascend.
void find_in_array(const char* array, uint32_t size, std::span<const uint32_t> rows,
                   uint32_t first_bit, uint64_t* found);

}  // namespace olap
