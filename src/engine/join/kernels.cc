#include "engine/join/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/join/kernels.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace olap::join_kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void offsets_from(const int64_t* words, size_t size, int64_t min, uint32_t span,
                  uint32_t* offsets) {
  for (size_t i = 0; i < size; ++i) {
    const auto offset = static_cast<uint64_t>(words[i] - min);
    offsets[i] = static_cast<uint32_t>(offset < span ? offset : span);
  }
}

void look_up(const uint32_t* table, const uint32_t* indexes, size_t size, uint32_t* found) {
  const hn::ScalableTag<uint32_t> lanes;
  const hn::RebindToSigned<decltype(lanes)> signed_lanes;
  size_t i = 0;
  for (; i + hn::Lanes(lanes) <= size; i += hn::Lanes(lanes)) {
    const auto index = hn::BitCast(signed_lanes, hn::LoadU(lanes, indexes + i));
    hn::StoreU(hn::GatherIndex(lanes, table, index), lanes, found + i);
  }
  for (; i < size; ++i) {
    found[i] = table[indexes[i]];
  }
}

void test_bits(const uint32_t* bits, const uint32_t* indexes, size_t size, uint8_t* flags) {
  const hn::ScalableTag<uint32_t> lanes;
  const hn::RebindToSigned<decltype(lanes)> signed_lanes;
  const hn::Rebind<uint8_t, decltype(lanes)> bytes;
  size_t i = 0;
  for (; i + hn::Lanes(lanes) <= size; i += hn::Lanes(lanes)) {
    const auto index = hn::LoadU(lanes, indexes + i);
    const auto word =
        hn::GatherIndex(lanes, bits, hn::BitCast(signed_lanes, hn::ShiftRight<5>(index)));
    const auto bit = hn::And(hn::Shr(word, hn::And(index, hn::Set(lanes, 31))), hn::Set(lanes, 1));
    hn::StoreU(hn::U8FromU32(bit), bytes, flags + i);
  }
  for (; i < size; ++i) {
    flags[i] = (bits[indexes[i] / 32] >> (indexes[i] % 32)) & 1;
  }
}

}  // namespace olap::join_kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace olap::join_kernels {

HWY_EXPORT(offsets_from);
HWY_EXPORT(look_up);
HWY_EXPORT(test_bits);

void offsets_from(const int64_t* words, size_t size, int64_t min, uint32_t span,
                  uint32_t* offsets) {
  HWY_DYNAMIC_DISPATCH(offsets_from)(words, size, min, span, offsets);
}

void look_up(const uint32_t* table, const uint32_t* indexes, size_t size, uint32_t* found) {
  HWY_DYNAMIC_DISPATCH(look_up)(table, indexes, size, found);
}

void test_bits(const uint32_t* bits, const uint32_t* indexes, size_t size, uint8_t* flags) {
  HWY_DYNAMIC_DISPATCH(test_bits)(bits, indexes, size, flags);
}

}  // namespace olap::join_kernels
#endif
