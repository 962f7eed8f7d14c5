// Numbers of up to 32 bits, packed so that a vector of any size unpacks them with two shifts.
//
// A *plane* is 16 interleaved streams of 32-bit words. Row r is number r / 16 of stream r % 16,
// and each stream is packed from its lowest bit up. 512 rows fill `width` words of every stream.
#pragma once

#include <cstddef>
#include <cstdint>

namespace olap {

inline constexpr uint32_t kPlaneLanes = 16;
inline constexpr uint32_t kPlaneWordBits = 32;
// Codes are packed in blocks of this many; decoding starts at a multiple of it.
inline constexpr uint32_t kBlockRows = kPlaneLanes * kPlaneWordBits;

constexpr uint32_t blocks_for(uint32_t rows) {
  return (rows + kBlockRows - 1) / kBlockRows;
}

// Aligned to 64, and readable 64 bytes past its end.
struct Plane {
  const uint32_t* words = nullptr;
  uint32_t width = 0;

  [[nodiscard]] const uint32_t* block(uint32_t number) const {
    return words + size_t{number} * width * kPlaneLanes;
  }

  // The word in which a row's bits start; they may go on kPlaneLanes words later.
  [[nodiscard]] const uint32_t* word_of(uint32_t row) const {
    const uint32_t bit = row / kPlaneLanes * width;
    return words + (bit / kPlaneWordBits * kPlaneLanes + row % kPlaneLanes);
  }

  // For a width that is not 0.
  [[nodiscard]] uint32_t at(uint32_t row) const {
    const uint32_t* word = word_of(row);
    const uint64_t bits = word[0] | uint64_t{word[kPlaneLanes]} << kPlaneWordBits;
    return (bits >> (row / kPlaneLanes * width % kPlaneWordBits)) & ((uint64_t{1} << width) - 1);
  }
};

// How the numbers that a page stores become codes. Only a damaged page has one above `limit`.
struct Frame {
  uint64_t base = 0;
  uint64_t limit = 0;
  bool zero_is_null = false;

  [[nodiscard]] uint64_t code(uint64_t number) const {
    // By a mask, since a branch would wait for the number's load.
    const uint64_t is_value = number >= static_cast<uint64_t>(zero_is_null) ? 1 : 0;
    return (number < limit ? number : limit) + (base & -is_value);
  }
};

// Packs kBlockRows numbers below 2^width into `words`, which are zero.
void pack_block(const uint32_t* numbers, uint32_t width, uint32_t* words);

// The width is not 0.
void unpack(Plane plane, uint32_t first_block, uint32_t block_count, const Frame& frame,
            uint32_t* out);
// `high` has the bits above the 32nd, and may have a width of 0.
void unpack(Plane low, Plane high, uint32_t first_block, uint32_t block_count, const Frame& frame,
            uint64_t* out);

// These two never store the numbers that they unpack. The width is not 0, and a mask has a bit for
// each row of the blocks.

// Of the rows in the mask, or of all if there is none.
uint64_t sum_numbers(Plane plane, uint32_t first_block, uint32_t block_count, const uint64_t* mask);
// Clears the bit of each row whose number is outside the bounds.
void narrow_to_numbers(Plane plane, uint32_t first_block, uint32_t block_count, uint32_t least,
                       uint32_t greatest, uint64_t* mask);

}  // namespace olap
