#include "engine/segment/bit_packing.h"

#include <array>
#include <bit>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/segment/bit_packing.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace olap::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::CappedTag<uint32_t, kPlaneLanes>;

// The bits of a mask for one number of each stream.
using GroupBits = uint16_t;
static_assert(std::endian::native == std::endian::little);

// The hardware's own prefetching stops at the end of each 4 KB page.
constexpr size_t kPrefetchWords = 2048;
// In the first cache they would push out the unpacked numbers: on Zen 4, at 1.7 times the time.
constexpr int kIntoSecondCache = 2;
constexpr size_t kBlocksAtOnce = 4;

// Where one of the 32 numbers of a stream lies in a block. Both shifts are below 32: a number that
// ends in its first word takes that word twice, and the mask removes the second.
struct Position {
  uint32_t low_word;
  uint32_t high_word;
  uint32_t low_shift;
  uint32_t high_shift;
};

constexpr auto kPositions = [] {
  std::array<std::array<Position, kPlaneWordBits>, kPlaneWordBits + 1> table{};
  for (uint32_t width = 1; width <= kPlaneWordBits; ++width) {
    for (uint32_t number = 0; number < kPlaneWordBits; ++number) {
      const uint32_t bit = number * width;
      table[width][number] = {bit / kPlaneWordBits * kPlaneLanes,
                              (bit + width - 1) / kPlaneWordBits * kPlaneLanes,
                              bit % kPlaneWordBits, -bit % kPlaneWordBits};
    }
  }
  return table;
}();

// Calls visit(numbers, group, lane) for each vector of the blocks: it has the rows from
// group * kPlaneLanes + lane on. Looking up a position takes as many loads as using it, so several
// blocks share the lookup.
template <size_t kBlocks, bool kPrefetch, typename Visit>
HWY_INLINE void visit_blocks(Plane plane, uint32_t first_block, const Visit visit) {
  const Words d;
  const uint32_t* HWY_RESTRICT words = plane.block(first_block);
  const size_t block_words = size_t{plane.width} * kPlaneLanes;
  const auto mask = hn::Set(d, ~uint32_t{0} >> (kPlaneWordBits - plane.width));
#pragma GCC unroll 4
  for (size_t number = 0; number < kPlaneWordBits; ++number) {
    const Position& position = kPositions[plane.width][number];
    const auto low_shift = hn::Set(d, position.low_shift);
    const auto high_shift = hn::Set(d, position.high_shift);
    const uint32_t* low = words + position.low_word;
    const uint32_t* high = words + position.high_word;
    const uint32_t* ahead = words + kPrefetchWords + position.low_word * kBlocks;
#pragma GCC unroll 4
    for (size_t block = 0; block < kBlocks; ++block, low += block_words, high += block_words) {
      if constexpr (kPrefetch) {
        __builtin_prefetch(ahead + block * kPlaneLanes, 0, kIntoSecondCache);
      }
      for (size_t lane = 0; lane < kPlaneLanes; lane += hn::Lanes(d)) {
        const auto bits = hn::Or(hn::Shr(hn::Load(d, low + lane), low_shift),
                                 hn::Shl(hn::Load(d, high + lane), high_shift));
        visit(hn::And(bits, mask), block * kPlaneWordBits + number, lane);
      }
    }
  }
}

// Calls step(count, done) for all blocks, where `count` is a constant of at most kBlocksAtOnce.
template <typename Step>
HWY_INLINE void in_steps(size_t block_count, const Step step) {
  size_t done = 0;
  for (; done + kBlocksAtOnce <= block_count; done += kBlocksAtOnce) {
    step(std::integral_constant<size_t, kBlocksAtOnce>{}, done);
  }
  for (; done < block_count; ++done) {
    step(std::integral_constant<size_t, 1>{}, done);
  }
}

template <size_t kBlocks, typename Finish>
HWY_INLINE void unpack_blocks(Plane plane, uint32_t first_block, const Finish finish,
                              uint32_t* HWY_RESTRICT out) {
  visit_blocks<kBlocks, true>(
      plane, first_block, [=](auto numbers, size_t group, size_t lane) HWY_ATTR {
        hn::StoreU(finish(numbers), Words(), out + group * kPlaneLanes + lane);
      });
}

template <typename Finish>
HWY_INLINE void unpack_plane(Plane plane, uint32_t first_block, size_t block_count,
                             const Finish finish, uint32_t* out) {
  in_steps(block_count, [=](auto count, size_t done) HWY_ATTR {
    unpack_blocks<count>(plane, first_block + done, finish, out + done * kBlockRows);
  });
}

// The sum of numbers that may overflow 32 bits is put together from that of their upper halves.
template <size_t kBlocks, bool kMayOverflow, bool kMasked>
HWY_INLINE uint64_t sum_blocks(Plane plane, uint32_t first_block, const GroupBits* mask) {
  constexpr int kHalf = kPlaneWordBits / 2;
  const Words d;
  auto wrapped = hn::Zero(d);
  auto uppers = hn::Zero(d);
  visit_blocks<kBlocks, true>(
      plane, first_block, [&](auto numbers, size_t group, size_t lane) HWY_ATTR {
        if constexpr (kMasked) {
          const uint64_t bits = mask[group] >> lane;
          numbers = hn::IfThenElseZero(hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits)),
                                       numbers);
        }
        wrapped = hn::Add(wrapped, numbers);
        if constexpr (kMayOverflow) {
          uppers = hn::Add(uppers, hn::ShiftRight<kHalf>(numbers));
        }
      });
  const uint64_t upper = uint64_t{hn::GetLane(hn::SumOfLanes(d, uppers))} << kHalf;
  return upper + static_cast<uint32_t>(hn::GetLane(hn::SumOfLanes(d, wrapped)) - upper);
}

template <bool kMasked>
HWY_INLINE uint64_t sum_plane(Plane plane, uint32_t first_block, size_t block_count,
                              const GroupBits* mask) {
  constexpr uint32_t kSafeWidth = kPlaneWordBits - std::countr_zero(kBlocksAtOnce * kBlockRows);
  uint64_t sum = 0;
  in_steps(block_count, [&](auto count, size_t done) HWY_ATTR {
    const GroupBits* bits = kMasked ? mask + done * kPlaneWordBits : nullptr;
    sum += plane.width > kSafeWidth
               ? sum_blocks<count, true, kMasked>(plane, first_block + done, bits)
               : sum_blocks<count, false, kMasked>(plane, first_block + done, bits);
  });
  return sum;
}

uint64_t sum_kernel(Plane plane, uint32_t first_block, uint32_t block_count,
                    const GroupBits* mask) {
  return mask != nullptr ? sum_plane<true>(plane, first_block, block_count, mask)
                         : sum_plane<false>(plane, first_block, block_count, mask);
}

// A filter reads a whole page in order, which the hardware's prefetching follows best unaided.
void narrow_kernel(Plane plane, uint32_t first_block, uint32_t block_count, uint32_t least,
                   uint32_t greatest, GroupBits* mask) {
  const Words d;
  const auto first = hn::Set(d, least);
  const auto width = hn::Set(d, greatest - least);
  for (size_t block = 0; block < block_count; ++block) {
    GroupBits* bits = mask + block * kPlaneWordBits;
    visit_blocks<1, false>(plane, first_block + block,
                           [=](auto numbers, size_t group, size_t lane) HWY_ATTR {
                             uint64_t outside = 0;
                             hn::StoreMaskBits(d, hn::Gt(hn::Sub(numbers, first), width),
                                               reinterpret_cast<uint8_t*>(&outside));
                             bits[group] &= ~(outside << lane);
                           });
  }
}

// Frame::code, for a vector.
template <typename Tag, bool kZeroIsNull>
struct ToCodes {
  template <typename Vector>
  HWY_INLINE Vector operator()(Vector numbers) const {
    const Tag d;
    const auto codes = hn::Add(hn::Min(numbers, hn::Set(d, limit)), hn::Set(d, base));
    if constexpr (kZeroIsNull) {
      return hn::IfThenZeroElse(hn::Eq(numbers, hn::Zero(d)), codes);
    }
    return codes;
  }

  explicit ToCodes(const Frame& frame) : base(frame.base), limit(frame.limit) {}

  hn::TFromD<Tag> base;
  hn::TFromD<Tag> limit;
};

struct Unchanged {
  template <typename Vector>
  HWY_INLINE Vector operator()(Vector numbers) const {
    return numbers;
  }
};

void unpack_narrow(Plane plane, uint32_t first_block, uint32_t block_count, const Frame& frame,
                   uint32_t* out) {
  if (frame.zero_is_null) {
    unpack_plane(plane, first_block, block_count, ToCodes<Words, true>(frame), out);
  } else {
    unpack_plane(plane, first_block, block_count, ToCodes<Words, false>(frame), out);
  }
}

template <bool kZeroIsNull>
void join_halves(const uint32_t* low, const uint32_t* high, const Frame& frame, uint64_t* out) {
  using Wide = hn::CappedTag<uint64_t, kPlaneLanes>;
  const Wide d;
  const hn::Rebind<uint32_t, Wide> half;
  const ToCodes<Wide, kZeroIsNull> to_codes(frame);
#pragma GCC unroll 4
  for (size_t row = 0; row < kBlockRows; row += hn::Lanes(d)) {
    const auto upper = hn::ShiftLeft<kPlaneWordBits>(hn::PromoteTo(d, hn::Load(half, high + row)));
    hn::StoreU(to_codes(hn::Or(upper, hn::PromoteTo(d, hn::Load(half, low + row)))), d, out + row);
  }
}

void unpack_wide(Plane low, Plane high, uint32_t first_block, uint32_t block_count,
                 const Frame& frame, uint64_t* out) {
  alignas(64) static constexpr std::array<uint32_t, kBlockRows> kZeros{};
  alignas(64) std::array<uint32_t, kBlockRows> low_bits;
  alignas(64) std::array<uint32_t, kBlockRows> high_bits;
  const uint32_t* upper = high.width == 0 ? kZeros.data() : high_bits.data();
  for (size_t block = 0; block < block_count; ++block) {
    unpack_blocks<1>(low, first_block + block, Unchanged{}, low_bits.data());
    if (high.width != 0) {
      unpack_blocks<1>(high, first_block + block, Unchanged{}, high_bits.data());
    }
    if (frame.zero_is_null) {
      join_halves<true>(low_bits.data(), upper, frame, out + block * kBlockRows);
    } else {
      join_halves<false>(low_bits.data(), upper, frame, out + block * kBlockRows);
    }
  }
}

}  // namespace
}  // namespace olap::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace olap {

HWY_EXPORT(unpack_narrow);
HWY_EXPORT(unpack_wide);
HWY_EXPORT(sum_kernel);
HWY_EXPORT(narrow_kernel);

void pack_block(const uint32_t* __restrict numbers, uint32_t width, uint32_t* __restrict words) {
  for (uint32_t bit = 0; bit < kPlaneWordBits * width; bit += width, numbers += kPlaneLanes) {
    uint32_t* word = words + size_t{bit / kPlaneWordBits} * kPlaneLanes;
    const uint32_t shift = bit % kPlaneWordBits;
    for (uint32_t lane = 0; lane < kPlaneLanes; ++lane) {
      word[lane] |= numbers[lane] << shift;
    }
    if (shift + width > kPlaneWordBits) {
      for (uint32_t lane = 0; lane < kPlaneLanes; ++lane) {
        word[kPlaneLanes + lane] = numbers[lane] >> (kPlaneWordBits - shift);
      }
    }
  }
}

void unpack(Plane plane, uint32_t first_block, uint32_t block_count, const Frame& frame,
            uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(unpack_narrow)(plane, first_block, block_count, frame, out);
}

void unpack(Plane low, Plane high, uint32_t first_block, uint32_t block_count, const Frame& frame,
            uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(unpack_wide)(low, high, first_block, block_count, frame, out);
}

uint64_t sum_numbers(Plane plane, uint32_t first_block, uint32_t block_count,
                     const uint64_t* mask) {
  return HWY_DYNAMIC_DISPATCH(sum_kernel)(plane, first_block, block_count,
                                          reinterpret_cast<const uint16_t*>(mask));
}

void narrow_to_numbers(Plane plane, uint32_t first_block, uint32_t block_count, uint32_t least,
                       uint32_t greatest, uint64_t* mask) {
  HWY_DYNAMIC_DISPATCH(narrow_kernel)
  (plane, first_block, block_count, least, greatest, reinterpret_cast<uint16_t*>(mask));
}

}  // namespace olap
#endif
