#include "engine/group/squeezer.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace olap {
namespace {

// Room for later states to be larger than the first ones, if that costs no word.
constexpr uint32_t kMostSpareBits = 8;

uint32_t bits_needed(const States& records, uint32_t word) {
  uint64_t all = 1;
  for (uint32_t row = 0; row < records.size; ++row) {
    all |= static_cast<uint64_t>(records[row][word]);
  }
  return std::bit_width(all);
}

}  // namespace

std::optional<Squeezer> Squeezer::learn(const RecordLayout& layout, const States& records) {
  if (!layout.blob_words.empty()) {
    return std::nullopt;
  }
  const uint32_t key_words = layout.key.words();
  std::vector<uint32_t> widths(layout.words);
  for (uint32_t word = 0; word < layout.words; ++word) {
    widths[word] = word < key_words ? layout.key.used_bits(word) : bits_needed(records, word);
  }
  std::optional<Squeezer> best;
  for (uint32_t spare = 0; spare <= kMostSpareBits; ++spare) {
    Squeezer squeezer(layout);
    BitFieldPlacer placer;
    for (uint32_t word = 0; word < layout.words; ++word) {
      squeezer.fields_.push_back(
          placer.place(std::min(widths[word] + (word < key_words ? 0 : spare), 64U)));
    }
    squeezer.words_ = placer.words();
    if (squeezer.words_ >= layout.words || (best && squeezer.words_ > best->words_)) {
      break;
    }
    best = std::move(squeezer);
  }
  return best;
}

std::optional<States> Squeezer::squeeze(const States& records, Arena& scratch) const {
  const size_t size = size_t{records.size} * words_;
  auto* squeezed = scratch.allocate<int64_t>(size);
  std::memset(squeezed, 0, size * sizeof(int64_t));
  for (uint32_t word = 0; word < fields_.size(); ++word) {
    const States column = records.from_word(word);
    if (!fields_[word].write(squeezed, records.size, words_,
                             [column](uint32_t row) { return *column[row]; })) {
      return std::nullopt;
    }
  }
  return States{squeezed, adjacent_offsets(records.size, words_, scratch), records.size, nullptr};
}

States Squeezer::restore(const States& squeezed, Arena& scratch) const {
  const States from = squeezed;
  const uint32_t stride = layout_->words;
  auto* records = scratch.allocate<int64_t>(size_t{from.size} * stride);
  for (uint32_t word = 0; word < stride; ++word) {
    const BitField field = fields_[word];
    int64_t* out = records + word;
    const int64_t* in = from.base;
    const uint32_t step = words_;
#pragma GCC unroll 4
    for (uint32_t row = 0; row < from.size; ++row, in += step, out += stride) {
      *out = static_cast<int64_t>(field.read(in));
    }
  }
  return {records, adjacent_offsets(from.size, stride, scratch), from.size, nullptr};
}

}  // namespace olap
