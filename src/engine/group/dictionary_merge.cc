#include "engine/group/dictionary_merge.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/runtime/job.h"

namespace olap {
namespace {

constexpr uint32_t kLeastDictionarySize = 65536;
// A range has about this many entries, and at most a sample's step more for each array.
constexpr size_t kRangeEntries = 8192;
constexpr uint32_t kSampleStep = 512;
constexpr uint64_t kNumberMask = UINT32_MAX;

const CodeBook& book_of(const ArrayTable& array) {
  return *array.codings()[0]->sorted_texts();
}

}  // namespace

void DictionaryMerge::Range::clear(size_t most_groups, uint32_t state_words) {
  texts_.clear();
  slots_.assign(std::bit_ceil(2 * most_groups + 1), 0);
  states_.assign(most_groups * state_words, 0);
  blobs_.reset();
  state_words_ = state_words;
  read_ = 0;
}

States DictionaryMerge::Range::find_or_add(std::span<const std::string_view> texts,
                                           Arena& scratch) {
  auto* hashes = scratch.allocate<uint64_t>(texts.size());
  std::ranges::transform(texts, hashes, [](std::string_view text) {
    return text.data() != nullptr ? XXH3_64bits(text.data(), text.size()) : 0;
  });
  auto* offsets = scratch.allocate<uint32_t>(texts.size());
  const size_t mask = slots_.size() - 1;
  for (size_t row = 0; row < texts.size(); ++row) {
    const uint64_t tag = hashes[row] & ~kNumberMask;
    size_t place = hashes[row] & mask;
    // The empty text differs from NULL by its tag.
    while (slots_[place] != 0 && ((slots_[place] & ~kNumberMask) != tag ||
                                  texts_[(slots_[place] & kNumberMask) - 1] != texts[row])) {
      place = (place + 1) & mask;
    }
    if (slots_[place] == 0) {
      texts_.push_back(texts[row]);
      slots_[place] = tag | texts_.size();
    }
    offsets[row] = ((slots_[place] & kNumberMask) - 1) * state_words_;
  }
  return {states_.data(), offsets, static_cast<uint32_t>(texts.size()), &blobs_};
}

States DictionaryMerge::Range::read(Vector& keys, Arena& scratch) {
  const uint32_t count = std::min<size_t>(kBatchRows, texts_.size() - read_);
  const std::span texts(texts_.data() + read_, count);
  auto* nulls = scratch.allocate<uint8_t>(count);
  std::ranges::transform(texts, nulls,
                         [](std::string_view text) { return text.data() == nullptr; });
  keys = {texts.data(), nulls};
  int64_t* first = states_.data() + size_t{std::exchange(read_, read_ + count)} * state_words_;
  return {first, adjacent_offsets(count, state_words_, scratch), count, &blobs_};
}

bool DictionaryMerge::suits(const ArrayTable& array) {
  return array.size() >= kLeastDictionarySize && array.codings().size() == 1 &&
         array.codings()[0]->sorted_texts() != nullptr;
}

DictionaryMerge::DictionaryMerge(const StateLayout& layout, std::vector<ArrayTable> arrays)
    : layout_(layout), arrays_(std::move(arrays)) {
  std::vector<std::string_view> samples;
  for (const ArrayTable& array : arrays_) {
    checkpoint();
    const auto old_size = std::ssize(samples);
    for (uint32_t code = kSampleStep; code < array.size(); code += kSampleStep) {
      samples.push_back(book_of(array).bytes(code));
    }
    std::inplace_merge(samples.begin(), samples.begin() + old_size, samples.end());
  }
  constexpr size_t kSamplesPerRange = kRangeEntries / kSampleStep;
  for (size_t i = kSamplesPerRange; i < samples.size(); i += kSamplesPerRange) {
    starts_.push_back(samples[i]);
  }
  loose_.resize(starts_.size() + 1);
}

void DictionaryMerge::add(const Vector& keys, const States& groups) {
  for (uint32_t row = 0; row < groups.size; ++row) {
    std::string_view text;
    if (!keys.is_null(row)) {
      text = keys.bytes()[row].empty() ? "" : keys.bytes()[row];
    }
    LooseGroups& loose = loose_[std::ranges::upper_bound(starts_, text) - starts_.begin()];
    loose.texts.push_back(text);
    loose.states.insert(loose.states.end(), groups[row], groups[row] + layout_.words());
  }
}

uint32_t DictionaryMerge::first_code(const ArrayTable& array, size_t range) const {
  if (range == 0 || range > starts_.size()) {
    return range == 0 ? kNullCode : array.size();
  }
  return book_of(array).lower_bound(starts_[range - 1]);
}

void DictionaryMerge::merge_slice(ArrayTable& array, uint32_t next, uint32_t end, Range& range,
                                  Arena& scratch) const {
  const CodeBook& book = book_of(array);
  for (; next < end; scratch.reset()) {
    const States used = array.used_states(next, end, kBatchRows, {}, scratch);
    auto* texts = scratch.allocate<std::string_view>(used.size);
    std::transform(used.offsets, used.offsets + used.size, texts, [&](uint32_t offset) {
      return offset != kNullCode ? book.bytes(array.number_at(offset)) : std::string_view();
    });
    layout_.merge(range.find_or_add({texts, used.size}, scratch), used);
  }
}

void DictionaryMerge::merge_loose(LooseGroups& groups, Range& range, Arena& scratch) const {
  const uint32_t words = layout_.words();
  for (size_t first = 0; first < groups.texts.size(); first += kBatchRows, scratch.reset()) {
    const uint32_t count = std::min<size_t>(kBatchRows, groups.texts.size() - first);
    layout_.merge(
        range.find_or_add({groups.texts.data() + first, count}, scratch),
        {groups.states.data() + first * words, adjacent_offsets(count, words, scratch), count});
  }
}

bool DictionaryMerge::merge_next(Range& range) {
  const size_t number = next_range_++;
  if (number >= loose_.size()) {
    return false;
  }
  std::vector<std::pair<uint32_t, uint32_t>> slices;
  size_t entries = loose_[number].texts.size();
  for (const ArrayTable& array : arrays_) {
    const uint32_t first = first_code(array, number);
    slices.emplace_back(first, std::max(first, first_code(array, number + 1)));
    entries += slices.back().second - first;
  }
  range.clear(entries, layout_.words());
  Arena scratch;
  for (size_t i = 0; i < arrays_.size(); ++i) {
    merge_slice(arrays_[i], slices[i].first, slices[i].second, range, scratch);
  }
  merge_loose(loose_[number], range, scratch);
  return true;
}

}  // namespace olap
