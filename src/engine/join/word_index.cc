#include "engine/join/word_index.h"

#include <algorithm>
#include <bit>

#include "engine/join/kernels.h"

namespace olap {
namespace {

// An array of this many entries for each word takes no more room than the hash table would.
constexpr uint64_t kEntriesPerWord = 16;
constexpr uint64_t kAlwaysArrayEntries = 8192;
constexpr uint64_t kBitsPerWord = 256;
constexpr uint64_t kAlwaysCoveredBits = uint64_t{1} << 23;
constexpr uint64_t kMostCovered = (uint64_t{1} << 31) - 1;
// A hashed bitmap has 2^3 bits for each slot, so about one absent word in twenty passes it.
constexpr int kBitsPerSlotLog = 3;

uint64_t mix(int64_t word) {
  constexpr uint64_t kMultiplier = 0x9E3779B97F4A7C15;
  const uint64_t product = static_cast<uint64_t>(word) * kMultiplier;
  return (product ^ (product >> 32)) * kMultiplier;
}

}  // namespace

WordIndex::WordIndex(WordRange range, uint32_t most)
    : min_(range.min), words_(Buffer::zeroed((size_t{most} + 1) * sizeof(int64_t))) {
  const Int128 span = range.empty() ? 0 : Int128{range.max} - range.min + 1;
  covers_range_ = span <= std::clamp(kBitsPerWord * most, kAlwaysCoveredBits, kMostCovered);
  span_ = covers_range_ ? static_cast<uint64_t>(span) : 0;
  if (covers_range_ && span_ <= std::max(kEntriesPerWord * most, kAlwaysArrayEntries)) {
    numbers_ = Buffer::zeroed((span_ + 1) * sizeof(uint32_t));
    return;
  }
  const uint64_t slots = std::bit_ceil(std::max<uint64_t>(uint64_t{most} * 2, 64));
  slot_shift_ = std::countl_zero(slots) + 1;
  slots_ = Buffer::zeroed(slots * sizeof(Slot));
  const uint64_t bits = covers_range_ ? span_ + 1 : slots << kBitsPerSlotLog;
  bits_ = Buffer::zeroed((bits / 32 + 1) * sizeof(uint32_t));
}

WordIndex::Slot& WordIndex::slot_of(int64_t word) const {
  const uint64_t mask = ~uint64_t{0} >> slot_shift_;
  for (uint64_t position = mix(word) >> slot_shift_;; position = (position + 1) & mask) {
    Slot& slot = slots_.as<Slot>()[position];
    if (slot.word == word || slot.number == 0) {
      return slot;
    }
  }
}

uint64_t WordIndex::hashed_bit(int64_t word) const {
  return mix(word) >> (slot_shift_ - kBitsPerSlotLog);
}

uint32_t WordIndex::add(int64_t word) {
  uint32_t* number = nullptr;
  if (numbers_.size() > 0) {
    number = numbers_.as<uint32_t>() + (word - min_);
  } else {
    const uint64_t bit = covers_range_ ? word - min_ : hashed_bit(word);
    bits_.as<uint32_t>()[bit / 32] |= 1U << (bit % 32);
    Slot& slot = slot_of(word);
    slot.word = word;
    number = &slot.number;
  }
  if (*number == 0) {
    *number = ++size_;
    words_.as<int64_t>()[size_] = word;
  }
  return *number;
}

Positions WordIndex::find_candidates(const int64_t* words, uint32_t size, Arena& arena) const {
  const uint32_t* bits = bits_.as<uint32_t>();
  auto* flags = arena.allocate<uint8_t>(size);
  if (covers_range_) {
    auto* offsets = arena.allocate<uint32_t>(size);
    join_kernels::offsets_from(words, size, min_, static_cast<uint32_t>(span_), offsets);
    join_kernels::test_bits(bits, offsets, size, flags);
  } else {
    std::transform(words, words + size, flags, [this, bits](int64_t word) {
      const uint64_t bit = hashed_bit(word);
      return (bits[bit / 32] >> (bit % 32)) & 1;
    });
  }
  return positions_of(flags, size, arena);
}

uint32_t* WordIndex::find(const int64_t* words, const uint8_t* nulls, uint32_t size,
                          Arena& arena) const {
  auto* numbers = arena.allocate<uint32_t>(size);
  if (numbers_.size() > 0) {
    join_kernels::offsets_from(words, size, min_, static_cast<uint32_t>(span_), numbers);
    join_kernels::look_up(numbers_.as<uint32_t>(), numbers, size, numbers);
  } else {
    std::fill_n(numbers, size, 0);
    const Positions candidates = find_candidates(words, size, arena);
    constexpr size_t kPrefetchDistance = 16;
    for (size_t i = 0; i < candidates.size(); ++i) {
      const uint16_t ahead = candidates[std::min(i + kPrefetchDistance, candidates.size() - 1)];
      __builtin_prefetch(slots_.as<Slot>() + (mix(words[ahead]) >> slot_shift_));
      numbers[candidates[i]] = slot_of(words[candidates[i]]).number;
    }
  }
  for (uint32_t row = 0; nulls != nullptr && row < size; ++row) {
    numbers[row] &= nulls[row] - 1U;
  }
  return numbers;
}

}  // namespace olap
