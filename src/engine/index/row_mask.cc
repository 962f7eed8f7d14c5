#include "engine/index/row_mask.h"

#include <algorithm>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/index/row_mask.cc"
#include <hwy/foreach_target.h>  // must precede highway.h

#include <hwy/highway.h>

#include "engine/values/compress-inl.h"

HWY_BEFORE_NAMESPACE();
namespace olap::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Up to this many bits in a word, a loop over them beats compressing all its vectors.
constexpr uint32_t kSparseWordBits = 4;

HWY_INLINE uint32_t count_words(const uint64_t* mask, size_t words) {
  uint32_t count = 0;
  for (size_t i = 0; i < words; ++i) {
    count += static_cast<uint32_t>(hwy::PopCount(mask[i]));
  }
  return count;
}

uint32_t count_bits_kernel(const uint64_t* mask, size_t words) {
  return count_words(mask, words);
}

MaskPrefix longest_prefix_kernel(ConstRowMask mask, uint32_t step, uint32_t limit) {
  MaskPrefix prefix{0, 0};
  while (prefix.words < mask.size()) {
    const uint32_t words = std::min(step, static_cast<uint32_t>(mask.size()) - prefix.words);
    const uint32_t bits = prefix.bits + count_words(mask.data() + prefix.words, words);
    if (bits > limit) {
      break;
    }
    prefix = {prefix.words + words, bits};
  }
  return prefix;
}

// Stores those of 64 elements whose bit is set; `load` gives the vector that starts at an element.
//
// It compresses in registers, and four at a time, for AMD's processors: there, compressing into
// memory is many times slower, and each compression waits for its target register's last value.
template <typename Tag, typename Load, typename T>
HWY_INLINE T* store_chosen(Tag tag, const Load& load, uint64_t word, T* out) {
  const size_t lanes = hn::Lanes(tag);
  const auto chosen = [&](size_t first)
                          HWY_ATTR { return compress_lanes(tag, load(first), word >> first); };
  const auto store = [&](hn::Vec<Tag> values, size_t first) HWY_ATTR {
    hn::StoreU(values, tag, out);
    out += hwy::PopCount((word >> first) & ((uint64_t{1} << lanes) - 1));
  };
  for (size_t i = 0; i < kWordRows; i += 4 * lanes) {
    const auto first = chosen(i);
    const auto second = chosen(i + lanes);
    const auto third = chosen(i + (2 * lanes));
    const auto fourth = chosen(i + (3 * lanes));
    store(first, i);
    store(second, i + lanes);
    store(third, i + (2 * lanes));
    store(fourth, i + (3 * lanes));
  }
  return out;
}

// May write kSparseWordBits numbers more than the word has bits.
HWY_INLINE void list_word(uint64_t word, uint32_t base, uint32_t* out) {
  const hn::CappedTag<uint32_t, kMaskSlack> tag;
  if (hwy::PopCount(word) <= kSparseWordBits) {
    for (uint32_t i = 0; i < kSparseWordBits; ++i, word &= word - 1) {
      out[i] = base + static_cast<uint32_t>(std::countr_zero(word));
    }
    return;
  }
  const auto numbers = [&](size_t first) HWY_ATTR {
    return hn::Add(hn::Iota(tag, 0), hn::Set(tag, base + static_cast<uint32_t>(first)));
  };
  store_chosen(tag, numbers, word, out);
}

// Finds the words that have a bit first, so that no branch depends on a single bit.
uint32_t list_bits_kernel(ConstRowMask mask, uint32_t base, uint32_t* out) {
  uint32_t* next = out;
  for (size_t first = 0; first < mask.size(); first += kWordRows) {
    uint64_t occupied = 0;
    const size_t words = std::min<size_t>(kWordRows, mask.size() - first);
    for (size_t i = 0; i < words; ++i) {
      occupied |= uint64_t{mask[first + i] != 0} << i;
    }
    for (; occupied != 0; occupied &= occupied - 1) {
      const size_t index = first + std::countr_zero(occupied);
      list_word(mask[index], base + static_cast<uint32_t>(index * kWordRows), next);
      next += hwy::PopCount(mask[index]);
    }
  }
  return static_cast<uint32_t>(next - out);
}

template <typename T>
HWY_INLINE uint32_t compress_elements(const T* in, ConstRowMask mask, T* out) {
  const hn::CappedTag<T, kMaskSlack> tag;
  T* next = out;
  for (const uint64_t word : mask) {
    next = store_chosen(
        tag, [&](size_t first) HWY_ATTR { return hn::LoadU(tag, in + first); }, word, next);
    in += kWordRows;
  }
  return static_cast<uint32_t>(next - out);
}

uint32_t compress32_kernel(const uint32_t* in, ConstRowMask mask, uint32_t* out) {
  return compress_elements(in, mask, out);
}

uint32_t compress64_kernel(const uint64_t* in, ConstRowMask mask, uint64_t* out) {
  return compress_elements(in, mask, out);
}

// Skips a vector of the array at a time, and compares a row with the whole vector that may hold it.
template <typename Tag>
HWY_INLINE void find_by_vectors(Tag tag, const char* array, uint32_t size,
                                std::span<const uint32_t> rows, uint32_t bit, uint64_t* found) {
  const auto lanes = static_cast<uint32_t>(hn::Lanes(tag));
  const auto* numbers = reinterpret_cast<const uint16_t*>(array);
  const auto number_at = [array](uint32_t index) {
    uint16_t number = 0;
    std::memcpy(&number, array + (index * sizeof(number)), sizeof(number));
    return number;
  };
  uint32_t start = 0;
  for (const uint32_t row : rows) {
    const auto wanted = static_cast<uint16_t>(row);
    while (start + lanes < size && number_at(start + lanes - 1) < wanted) {
      start += lanes;
    }
    const auto candidates = hn::LoadU(tag, numbers + std::min(start, size - lanes));
    if (!hn::AllFalse(tag, hn::Eq(candidates, hn::Set(tag, wanted)))) {
      set_bit(found, bit);
    }
    ++bit;
  }
}

void find_in_array_kernel(const char* array, uint32_t size, std::span<const uint32_t> rows,
                          uint32_t first_bit, uint64_t* found) {
  const hn::ScalableTag<uint16_t> tag;
  if (size >= hn::Lanes(tag)) {
    find_by_vectors(tag, array, size, rows, first_bit, found);
  } else if (size > 0) {
    find_by_vectors(hn::CappedTag<uint16_t, 1>(), array, size, rows, first_bit, found);
  }
}

}  // namespace
}  // namespace olap::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace olap {

HWY_EXPORT(count_bits_kernel);
HWY_EXPORT(longest_prefix_kernel);
HWY_EXPORT(list_bits_kernel);
HWY_EXPORT(compress32_kernel);
HWY_EXPORT(compress64_kernel);
HWY_EXPORT(find_in_array_kernel);

void set_bits(uint64_t* mask, uint32_t begin, uint32_t end) {
  if (begin >= end) {
    return;
  }
  const uint32_t first = begin / kWordRows;
  const uint32_t last = (end - 1) / kWordRows;
  const uint64_t head = ~uint64_t{0} << (begin % kWordRows);
  const uint64_t tail = ~uint64_t{0} >> (kWordRows - 1 - ((end - 1) % kWordRows));
  if (first == last) {
    mask[first] |= head & tail;
    return;
  }
  mask[first] |= head;
  std::fill(mask + first + 1, mask + last, ~uint64_t{0});
  mask[last] |= tail;
}

uint32_t count_bits(ConstRowMask mask) {
  return HWY_DYNAMIC_DISPATCH(count_bits_kernel)(mask.data(), mask.size());
}

MaskPrefix longest_prefix(ConstRowMask mask, uint32_t step, uint32_t limit) {
  return HWY_DYNAMIC_DISPATCH(longest_prefix_kernel)(mask, step, limit);
}

uint32_t list_bits(ConstRowMask mask, uint32_t base, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(list_bits_kernel)(mask, base, out);
}

uint32_t compress(const uint32_t* in, ConstRowMask mask, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(compress32_kernel)(in, mask, out);
}

uint32_t compress(const uint64_t* in, ConstRowMask mask, uint64_t* out) {
  return HWY_DYNAMIC_DISPATCH(compress64_kernel)(in, mask, out);
}

void find_in_array(const char* array, uint32_t size, std::span<const uint32_t> rows,
                   uint32_t first_bit, uint64_t* found) {
  HWY_DYNAMIC_DISPATCH(find_in_array_kernel)(array, size, rows, first_bit, found);
}

}  // namespace olap
#endif
