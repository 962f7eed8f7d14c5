// Mostly plain loops: Highway compiles this file once per target, and the compiler vectorises them.
#include "engine/values/vector_kernels.h"

#include <bit>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/values/vector_kernels.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "engine/values/compress-inl.h"

HWY_BEFORE_NAMESPACE();
namespace olap::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE int64_t flip_if_negative(int64_t bits) {
  return bits ^ static_cast<int64_t>(static_cast<uint64_t>(bits >> 63) >> 1);
}

void floats_to_words(const double* floats, size_t size, int64_t* words) {
  constexpr auto kNan = std::bit_cast<int64_t>(std::numeric_limits<double>::quiet_NaN());
  constexpr auto kInfinity = std::bit_cast<int64_t>(std::numeric_limits<double>::infinity());
  const auto* bits = reinterpret_cast<const int64_t*>(floats);
  for (size_t i = 0; i < size; ++i) {
    const bool is_nan = (bits[i] & std::numeric_limits<int64_t>::max()) > kInfinity;
    words[i] = is_nan ? kNan : flip_if_negative(bits[i]);
  }
}

void words_to_floats(const int64_t* words, size_t size, double* floats) {
  auto* bits = reinterpret_cast<int64_t*>(floats);
  for (size_t i = 0; i < size; ++i) {
    bits[i] = flip_if_negative(words[i]);
  }
}

size_t find_flags(const uint8_t* flags, size_t size, uint16_t* positions) {
  const hn::ScalableTag<uint32_t> wide;
  const hn::Rebind<uint8_t, decltype(wide)> bytes;
  const hn::Rebind<uint16_t, decltype(wide)> narrow;
  const hn::RebindToSigned<decltype(wide)> signed_wide;
  size_t count = 0;
  for (size_t i = 0; i < size; i += hn::Lanes(wide)) {
    const auto set = hn::Ne(hn::PromoteTo(wide, hn::LoadU(bytes, flags + i)), hn::Zero(wide));
    const auto wanted = hn::And(set, hn::FirstN(wide, HWY_MIN(size - i, hn::Lanes(wide))));
    const auto packed = compress_masked(wide, hn::Iota(wide, static_cast<uint32_t>(i)), wanted);
    hn::StoreU(hn::DemoteTo(narrow, hn::BitCast(signed_wide, packed)), narrow, positions + count);
    count += hn::CountTrue(wide, wanted);
  }
  return count;
}

template <typename Code>
HWY_INLINE void scale(const Code* codes, size_t size, int64_t origin, uint64_t step,
                      int64_t* numbers) {
  if (step == 1) {
    for (size_t i = 0; i < size; ++i) {
      numbers[i] = origin + static_cast<int64_t>(codes[i]);
    }
  } else {
    for (size_t i = 0; i < size; ++i) {
      numbers[i] = origin + static_cast<int64_t>(codes[i] * step);
    }
  }
}

void scale_narrow(const uint32_t* codes, size_t size, int64_t origin, uint64_t step, int64_t* out) {
  scale(codes, size, origin, step, out);
}

void scale_wide(const uint64_t* codes, size_t size, int64_t origin, uint64_t step, int64_t* out) {
  scale(codes, size, origin, step, out);
}

template <typename Code>
HWY_INLINE bool flag_nulls(const Code* codes, size_t size, uint8_t* nulls) {
  uint8_t any = 0;
  for (size_t i = 0; i < size; ++i) {
    const uint8_t is_null = codes[i] == 0 ? 1 : 0;
    nulls[i] = is_null;
    any |= is_null;
  }
  return any != 0;
}

bool flag_narrow(const uint32_t* codes, size_t size, uint8_t* nulls) {
  return flag_nulls(codes, size, nulls);
}

bool flag_wide(const uint64_t* codes, size_t size, uint8_t* nulls) {
  return flag_nulls(codes, size, nulls);
}

void divide_numbers(const int64_t* numbers, size_t size, double divisor, bool single,
                    double* floats) {
  const hn::ScalableTag<double> reals;
  const hn::RebindToSigned<decltype(reals)> integers;
  for (size_t i = 0; i < size; i += hn::Lanes(reals)) {
    const auto number = hn::ConvertTo(reals, hn::LoadU(integers, numbers + i));
    hn::StoreU(hn::Div(number, hn::Set(reals, divisor)), reals, floats + i);
  }
  for (size_t i = 0; single && i < size; ++i) {
    floats[i] = static_cast<float>(floats[i]);
  }
}

}  // namespace olap::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace olap {

HWY_EXPORT(floats_to_words);
HWY_EXPORT(words_to_floats);
HWY_EXPORT(find_flags);
HWY_EXPORT(scale_narrow);
HWY_EXPORT(scale_wide);
HWY_EXPORT(flag_narrow);
HWY_EXPORT(flag_wide);
HWY_EXPORT(divide_numbers);

void floats_to_words(const double* floats, size_t size, int64_t* words) {
  HWY_DYNAMIC_DISPATCH(floats_to_words)(floats, size, words);
}

void words_to_floats(const int64_t* words, size_t size, double* floats) {
  HWY_DYNAMIC_DISPATCH(words_to_floats)(words, size, floats);
}

size_t find_flags(const uint8_t* flags, size_t size, uint16_t* positions) {
  return HWY_DYNAMIC_DISPATCH(find_flags)(flags, size, positions);
}

void scale_codes(const uint32_t* codes, size_t size, int64_t origin, uint64_t step,
                 int64_t* numbers) {
  HWY_DYNAMIC_DISPATCH(scale_narrow)(codes, size, origin, step, numbers);
}

void scale_codes(const uint64_t* codes, size_t size, int64_t origin, uint64_t step,
                 int64_t* numbers) {
  HWY_DYNAMIC_DISPATCH(scale_wide)(codes, size, origin, step, numbers);
}

bool flag_null_codes(const uint32_t* codes, size_t size, uint8_t* nulls) {
  return HWY_DYNAMIC_DISPATCH(flag_narrow)(codes, size, nulls);
}

bool flag_null_codes(const uint64_t* codes, size_t size, uint8_t* nulls) {
  return HWY_DYNAMIC_DISPATCH(flag_wide)(codes, size, nulls);
}

void divide_numbers(const int64_t* numbers, size_t size, double divisor, bool single,
                    double* floats) {
  HWY_DYNAMIC_DISPATCH(divide_numbers)(numbers, size, divisor, single, floats);
}

}  // namespace olap
#endif
