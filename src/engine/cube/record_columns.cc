#include "engine/cube/record_columns.h"

#include <algorithm>

#include "engine/cube/limits.h"
#include "engine/cube/ranking.h"
#include "engine/segment/cancellable_loop.h"

namespace olap {
namespace {

// Mixed decimals need a dictionary, and so do words that span all 64 bits.
Part encode_ranked(const Shape& shape, int64_t base, std::span<const uint64_t> offsets,
                   const uint8_t* nulls) {
  const Ranking ranking(offsets, UINT64_MAX);
  const Buffer buffer(ranking.keys().size() * sizeof(int64_t));
  const std::span words(buffer.as<int64_t>(), ranking.keys().size());
  std::ranges::transform(ranking.keys(), words.begin(), [=](uint64_t key) { return base + key; });
  return encode_with_dictionary(
      shape, words, offsets.size(), [&](uint32_t first, std::span<uint64_t> out) {
        for (size_t i = 0; i < out.size(); ++i) {
          out[i] = nulls[first + i] != 0 ? kNullCode : ranking.ranks()[first + i] + 1;
        }
      });
}

}  // namespace

BytesBook::BytesBook(OlapType type, bool ordered, size_t count,
                     const std::function<std::string_view(size_t)>& entry)
    : offsets_(Buffer::zeroed((count + 2) * sizeof(uint32_t))) {
  size_t size = 0;
  for_each_index(count, [&](size_t i) { size += entry(i).size(); });
  if (size > INT32_MAX) {
    throw TreeSkipped(OLAP_STAR_TREE_TOO_LARGE);
  }
  // Once here, and once in the part.
  require_memory(2 * size);
  text_ = Buffer(size);
  auto* offsets = offsets_.as<uint32_t>();
  for_each_index(count, [&](size_t i) {
    const std::string_view bytes = entry(i);
    offsets[i + 2] = offsets[i + 1] + bytes.copy(text_.data() + offsets[i + 1], bytes.size());
  });
  book_ = {.shape = widest_shape(type),
           .kind = CodeBook::Kind::kBytes,
           .max_code = count,
           .ordered = ordered,
           .offsets = offsets,
           .text = text_.data()};
}

Part encode_with_dictionary(const Shape& shape, std::span<const int64_t> words, uint32_t count,
                            const CodeSource& codes) {
  const Buffer numbers = Buffer::zeroed((words.size() + 1) * sizeof(int64_t));
  std::ranges::copy(words, numbers.as<int64_t>() + 1);
  return encode_column({.shape = shape,
                        .kind = CodeBook::Kind::kNumbers,
                        .max_code = words.size(),
                        .numbers = numbers.as<int64_t>()},
                       count, codes);
}

Part encode_words(const Shape& shape, uint32_t count, const RecordWord& word_of_record) {
  const Buffer buffer(count * (sizeof(uint64_t) + 1));
  const std::span offsets(buffer.as<uint64_t>(), count);
  auto* nulls = reinterpret_cast<uint8_t*>(offsets.data() + count);
  WordRange range{WordRange{}.max, WordRange{}.min};
  for_each_index(count, [&](size_t record) {
    const std::optional<int64_t> word = word_of_record(record);
    nulls[record] = word ? 0 : 1;
    offsets[record] = word.value_or(0);
    range = word ? WordRange{std::min(range.min, *word), std::max(range.max, *word)} : range;
  });
  for_each_index(count, [&](size_t i) { offsets[i] = nulls[i] != 0 ? 0 : offsets[i] - range.min; });
  if (range.empty()) {
    return encode_with_dictionary(
        shape, {}, count, [](uint32_t, std::span<uint64_t> out) { std::ranges::fill(out, 0); });
  }
  const auto span = static_cast<uint64_t>(range.max - range.min);
  if (shape.form == Form::kMixedDecimal || span >= UINT64_MAX - 1) {
    return encode_ranked(shape, range.min, offsets, nulls);
  }
  for_each_index(count, [&](size_t i) { offsets[i] += 1 - nulls[i]; });
  return encode_column({.shape = shape, .max_code = span + 1, .base = range.min}, offsets);
}

Part encode_bytes(OlapType type, uint32_t count, const RecordBytes& bytes_of_record) {
  const Buffer buffer(count * (sizeof(uint64_t) + sizeof(uint32_t)));
  const std::span codes(buffer.as<uint64_t>(), count);
  auto* present = reinterpret_cast<uint32_t*>(codes.data() + count);
  size_t entries = 0;
  for_each_index(count, [&](size_t record) {
    present[entries] = record;
    codes[record] = bytes_of_record(record) ? ++entries : kNullCode;
  });
  const BytesBook book(type, false, entries,
                       [&](size_t i) { return bytes_of_record(present[i]).value_or(""); });
  return encode_column(book.get(), codes);
}

}  // namespace olap
