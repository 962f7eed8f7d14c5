// Moves a vector's chosen lanes to its front. Included once for each of Highway's targets.
//
// Highway's own Compress needs a table for 64-bit lanes and on AVX2, and as of version 1.0.3 GCC
// copies that table to the stack on every call, which makes it ten times slower.
#if defined(OLAP_COMPRESS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OLAP_COMPRESS_INL_H
#undef OLAP_COMPRESS_INL_H
#else
#define OLAP_COMPRESS_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace olap::HWY_NAMESPACE {

inline constexpr auto kDoubledBits = [] {
  std::array<uint16_t, 256> doubled{};
  for (unsigned bits = 1; bits < doubled.size(); ++bits) {
    doubled[bits] = doubled[bits >> 1] << 2 | (bits & 1) * 3;
  }
  return doubled;
}();

inline constexpr auto kSetBitPositions = [] {
  std::array<std::array<uint8_t, 8>, 256> positions{};
  for (unsigned bits = 0; bits < positions.size(); ++bits) {
    for (uint8_t bit = 0, count = 0; bit < 8; ++bit) {
      positions[bits][count] = bit;
      count += bits >> bit & 1;
    }
  }
  return positions;
}();

// Lane i is chosen if bit i of `bits` is set. Lanes have 32 or 64 bits.
template <typename Tag>
HWY_INLINE hwy::HWY_NAMESPACE::Vec<Tag> compress_lanes(Tag tag, hwy::HWY_NAMESPACE::Vec<Tag> lanes,
                                                       uint64_t bits) {
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr bool kWide = sizeof(hn::TFromD<Tag>) == sizeof(uint64_t);
  if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && kWide) {
    const hn::Repartition<uint32_t, Tag> halves;
    return hn::BitCast(
        tag, compress_lanes(halves, hn::BitCast(halves, lanes), kDoubledBits[bits & 0xff]));
  } else if constexpr (HWY_TARGET == HWY_AVX2 && !kWide) {
    const hn::Rebind<uint8_t, Tag> bytes;
    const auto order = hn::PromoteTo(tag, hn::LoadU(bytes, kSetBitPositions[bits & 0xff].data()));
    return hn::TableLookupLanes(lanes, hn::IndicesFromVec(tag, order));
  } else {
    return hn::Compress(lanes, hn::LoadMaskBits(tag, reinterpret_cast<const uint8_t*>(&bits)));
  }
}

// The same by a mask.
template <typename Tag>
HWY_INLINE hwy::HWY_NAMESPACE::Vec<Tag> compress_masked(Tag tag, hwy::HWY_NAMESPACE::Vec<Tag> lanes,
                                                        hwy::HWY_NAMESPACE::Mask<Tag> mask) {
  uint64_t bits = 0;
  hwy::HWY_NAMESPACE::StoreMaskBits(tag, mask, reinterpret_cast<uint8_t*>(&bits));
  return compress_lanes(tag, lanes, bits);
}

}  // namespace olap::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
