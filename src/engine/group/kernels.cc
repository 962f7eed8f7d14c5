// Mostly plain loops: Highway compiles this file once per target, and the compiler vectorises them.
#include "engine/group/kernels.h"

#include <algorithm>
#include <array>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/group/kernels.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "engine/values/compress-inl.h"

HWY_BEFORE_NAMESPACE();
namespace olap::group_kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// One chain of additions would wait for each in turn.
HWY_INLINE uint32_t sum_narrow(const uint32_t* codes, size_t size) {
  const hn::ScalableTag<uint32_t> d;
  const size_t lanes = hn::Lanes(d);
  auto first = hn::Zero(d);
  auto second = hn::Zero(d);
  size_t i = 0;
  for (; i + 4 * lanes <= size; i += 4 * lanes) {
    const uint32_t* at = codes + i;
    first = hn::Add(first, hn::Add(hn::LoadU(d, at), hn::LoadU(d, at + lanes)));
    second = hn::Add(second, hn::Add(hn::LoadU(d, at + 2 * lanes), hn::LoadU(d, at + 3 * lanes)));
  }
  uint32_t sum = hn::GetLane(hn::SumOfLanes(d, hn::Add(first, second)));
  for (; i < size; ++i) {
    sum += codes[i];
  }
  return sum;
}

uint64_t sum_codes(const uint32_t* codes, size_t size, uint32_t max_code) {
  if (uint64_t{max_code} * size <= std::numeric_limits<uint32_t>::max()) {
    return sum_narrow(codes, size);
  }
  uint64_t sum = 0;
  for (size_t i = 0; i < size; ++i) {
    sum += codes[i];
  }
  return sum;
}

size_t count_nonzero_codes(const uint32_t* codes, size_t size) {
  uint32_t count = 0;
  for (size_t i = 0; i < size; ++i) {
    count += codes[i] != 0 ? 1 : 0;
  }
  return count;
}

uint32_t least_nonzero_code(const uint32_t* codes, size_t size) {
  uint32_t least = std::numeric_limits<uint32_t>::max();
  for (size_t i = 0; i < size; ++i) {
    least = std::min(least, codes[i] - 1);
  }
  return least + 1;
}

uint32_t greatest_code(const uint32_t* codes, size_t size) {
  uint32_t greatest = 0;
  for (size_t i = 0; i < size; ++i) {
    greatest = std::max(greatest, codes[i]);
  }
  return greatest;
}

int64_t sum_words(const int64_t* words, size_t size, int shift) {
  int64_t sum = 0;
  for (size_t i = 0; i < size; ++i) {
    sum += words[i] >> shift;
  }
  return sum;
}

Int128 sum_words_wide(const int64_t* words, size_t size, int shift) {
  int64_t high = 0;
  int64_t low = 0;
  for (size_t i = 0; i < size; ++i) {
    const int64_t word = words[i] >> shift;
    high += word >> 32;
    low += word & 0xffffffff;
  }
  return (Int128{high} << 32) + low;
}

uint64_t greatest_word(const int64_t* words, size_t size, uint64_t mask, uint64_t flip) {
  uint64_t greatest = 0;
  for (size_t i = 0; i < size; ++i) {
    greatest = std::max(greatest, (static_cast<uint64_t>(words[i]) & mask) ^ flip);
  }
  return greatest;
}

// The same order of additions on every target, so that the answer does not depend on the processor.
double sum_floats(const double* floats, size_t size) {
  constexpr size_t kLanes = 32;
  double sum = -0.0;
  size_t i = 0;
  if (size >= kLanes) {
    std::array<double, kLanes> lanes{};
    std::copy_n(floats, kLanes, lanes.begin());
    for (i = kLanes; i + kLanes <= size; i += kLanes) {
      for (size_t lane = 0; lane < kLanes; ++lane) {
        lanes[lane] += floats[i + lane];
      }
    }
    for (const double lane : lanes) {
      sum += lane;
    }
  }
  for (; i < size; ++i) {
    sum += floats[i];
  }
  return sum;
}

void place_digits(const uint32_t* digits, size_t size, uint32_t weight, bool add,
                  uint32_t* offsets) {
  for (size_t i = 0; i < size; ++i) {
    offsets[i] = digits[i] * weight + (add ? offsets[i] : 0);
  }
}

size_t count_below(const int64_t* words, size_t size, int64_t bound) {
  size_t count = 0;
  for (size_t i = 0; i < size; ++i) {
    count += words[i] < bound ? 1 : 0;
  }
  return count;
}

size_t copy_within(const int64_t* words, size_t size, WordRange range, int64_t* out) {
  const hn::ScalableTag<int64_t> d;
  const auto min = hn::Set(d, range.min);
  const auto max = hn::Set(d, range.max);
  size_t count = 0;
  for (size_t i = 0; i < size; i += hn::Lanes(d)) {
    const auto some = hn::LoadU(d, words + i);
    const auto within = hn::AndNot(hn::Or(hn::Lt(some, min), hn::Gt(some, max)),
                                   hn::FirstN(d, HWY_MIN(size - i, hn::Lanes(d))));
    hn::StoreU(olap::HWY_NAMESPACE::compress_masked(d, some, within), d, out + count);
    count += hn::CountTrue(d, within);
  }
  return count;
}

void count_in_steps(uint32_t size, uint32_t step, uint32_t* numbers) {
  for (size_t i = 0; i < size; ++i) {
    numbers[i] = static_cast<uint32_t>(i) * step;
  }
}

}  // namespace olap::group_kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace olap::group_kernels {

HWY_EXPORT(sum_codes);
HWY_EXPORT(count_nonzero_codes);
HWY_EXPORT(least_nonzero_code);
HWY_EXPORT(greatest_code);
HWY_EXPORT(sum_words);
HWY_EXPORT(sum_words_wide);
HWY_EXPORT(greatest_word);
HWY_EXPORT(sum_floats);
HWY_EXPORT(place_digits);
HWY_EXPORT(count_in_steps);
HWY_EXPORT(count_below);
HWY_EXPORT(copy_within);

uint64_t sum_codes(const uint32_t* codes, size_t size, uint32_t max_code) {
  return HWY_DYNAMIC_DISPATCH(sum_codes)(codes, size, max_code);
}

size_t count_nonzero_codes(const uint32_t* codes, size_t size) {
  return HWY_DYNAMIC_DISPATCH(count_nonzero_codes)(codes, size);
}

uint32_t least_nonzero_code(const uint32_t* codes, size_t size) {
  return HWY_DYNAMIC_DISPATCH(least_nonzero_code)(codes, size);
}

uint32_t greatest_code(const uint32_t* codes, size_t size) {
  return HWY_DYNAMIC_DISPATCH(greatest_code)(codes, size);
}

int64_t sum_words(const int64_t* words, size_t size, int shift) {
  return HWY_DYNAMIC_DISPATCH(sum_words)(words, size, shift);
}

Int128 sum_words_wide(const int64_t* words, size_t size, int shift) {
  return HWY_DYNAMIC_DISPATCH(sum_words_wide)(words, size, shift);
}

uint64_t greatest_word(const int64_t* words, size_t size, uint64_t mask, uint64_t flip) {
  return HWY_DYNAMIC_DISPATCH(greatest_word)(words, size, mask, flip);
}

double sum_floats(const double* floats, size_t size) {
  return HWY_DYNAMIC_DISPATCH(sum_floats)(floats, size);
}

void place_digits(const uint32_t* digits, size_t size, uint32_t weight, bool add,
                  uint32_t* offsets) {
  HWY_DYNAMIC_DISPATCH(place_digits)(digits, size, weight, add, offsets);
}

size_t count_below(const int64_t* words, size_t size, int64_t bound) {
  return HWY_DYNAMIC_DISPATCH(count_below)(words, size, bound);
}

size_t copy_within(const int64_t* words, size_t size, WordRange range, int64_t* out) {
  return HWY_DYNAMIC_DISPATCH(copy_within)(words, size, range, out);
}

void count_in_steps(uint32_t size, uint32_t step, uint32_t* numbers) {
  HWY_DYNAMIC_DISPATCH(count_in_steps)(size, step, numbers);
}

}  // namespace olap::group_kernels
#endif
