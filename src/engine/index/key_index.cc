#include "engine/index/key_index.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "engine/segment/cancellable_loop.h"
#include "engine/segment/page.h"

namespace olap {
namespace {

constexpr int kTagBits = 16;
// A bucket has 4 to 8 rows on average, so that nearly all fit the tags that are compared at once.
constexpr int kRowsPerBucketBits = 3;
constexpr uint32_t kTagsAtOnce = 16;
constexpr size_t kPrefetchRows = 32;
constexpr const char* kMalformed = "its key index is malformed";

bool has_tag_nearby(const uint16_t* tags, uint16_t tag) {
  using Tags [[gnu::vector_size(kTagsAtOnce)]] = uint16_t;
  using Words [[gnu::vector_size(kTagsAtOnce)]] = uint64_t;
  Tags first;
  Tags second;
  std::memcpy(&first, tags, sizeof(Tags));
  std::memcpy(&second, tags + kTagsAtOnce / 2, sizeof(Tags));
  const auto equal = std::bit_cast<Words>((first == tag) | (second == tag));
  return (equal[0] | equal[1]) != 0;
}

}  // namespace

KeyIndexLayout::KeyIndexLayout(uint32_t rows)
    : bucket_bits(std::max<int>(std::bit_width(rows - 1), kRowsPerBucketBits) - kRowsPerBucketBits),
      middle_bits(std::max(32 - kTagBits - bucket_bits, 0)),
      row_bytes(rows <= uint32_t{1} << 24 ? 3 : 4) {}

Part write_key_index(std::span<const uint32_t> hashes) {
  const KeyIndexLayout layout(hashes.size());
  const size_t tags_at = align_section((layout.bucket_count() + 1) * sizeof(uint32_t));
  const size_t words_at = tags_at + align_section(hashes.size() * sizeof(uint16_t));
  Buffer buffer = Buffer::zeroed(words_at + hashes.size() * layout.row_bytes);
  auto* starts = buffer.as<uint32_t>();
  auto* tags = reinterpret_cast<uint16_t*>(buffer.data() + tags_at);
  char* words = buffer.data() + words_at;

  // Each bucket fills from its end, which so becomes its start.
  for_each_index(hashes.size(), [&](size_t row) { ++starts[layout.bucket_of(hashes[row])]; });
  std::inclusive_scan(starts, starts + layout.bucket_count() + 1, starts);
  for_each_index(hashes.size(), [&](size_t row) {
    const size_t ahead =
        starts[layout.bucket_of(hashes[std::min(row + kPrefetchRows, hashes.size() - 1)])];
    start_fetch(tags + ahead);
    start_fetch(words + ahead * layout.row_bytes);
    const size_t entry = --starts[layout.bucket_of(hashes[row])];
    const uint32_t word = row << layout.middle_bits | layout.middle_of(hashes[row]);
    tags[entry] = static_cast<uint16_t>(hashes[row]);
    if (layout.row_bytes == 3) {
      std::memcpy(words + entry * 3, &word, 3);
    } else {
      std::memcpy(words + entry * 4, &word, 4);
    }
  });
  return make_part(std::move(buffer));
}

KeyIndex::KeyIndex(Part part, uint32_t row_count)
    : part_(std::move(part)), row_count_(row_count), layout_(row_count) {
  require_intact(static_cast<bool>(part_), "it has no key index");
  Sections sections(part_.bytes);
  starts_ = sections.take<uint32_t>(layout_.bucket_count() + 1).data();
  tags_ = sections.take<uint16_t>(row_count).data();
  words_ = sections.take<char>(row_count * layout_.row_bytes).data();
}

uint32_t KeyIndex::word_at(size_t entry) const {
  uint32_t word = 0;
  std::memcpy(&word, words_ + entry * layout_.row_bytes, sizeof(word));
  return word & (UINT32_MAX >> (32 - 8 * layout_.row_bytes));
}

uint32_t KeyIndex::row_in(uint32_t word) const {
  require_intact(word >> layout_.middle_bits < row_count_, kMalformed);
  return word >> layout_.middle_bits;
}

void KeyIndex::find(std::span<const uint32_t> hashes, std::vector<Match>& matches) const {
  const KeyIndexLayout layout = layout_;
  const uint32_t* starts = starts_;
  const uint16_t* tags = tags_;
  const uint32_t row_count = row_count_;
  // The processor's own prefetching follows only probes that lie close together.
  const size_t last_prefetching =
      hashes.size() < layout.bucket_count() && hashes.size() > 2 * kPrefetchRows
          ? hashes.size() - 2 * kPrefetchRows
          : 0;
  for_each_index(hashes.size(), [&](uint32_t probe) {
    if (probe < last_prefetching) {
      start_fetch(starts + layout.bucket_of(hashes[probe + 2 * kPrefetchRows]));
      const uint16_t* ahead = tags + starts[layout.bucket_of(hashes[probe + kPrefetchRows])];
      start_fetch(ahead);
      start_fetch(ahead + kTagsAtOnce - 1);
    }
    const uint32_t hash = hashes[probe];
    const auto tag = static_cast<uint16_t>(hash);
    const uint32_t bucket = layout.bucket_of(hash);
    const uint32_t first = std::min(starts[bucket], row_count);
    const uint32_t end = starts[bucket + 1];
    if (!has_tag_nearby(tags + first, tag) && end - first <= kTagsAtOnce) [[likely]] {
      return;
    }
    require_intact(end <= row_count, kMalformed);
    for (uint32_t entry = first; entry < end; ++entry) {
      if (tags[entry] != tag) {
        continue;
      }
      const uint32_t word = word_at(entry);
      if (layout.middle_of(word << kTagBits) == layout.middle_of(hash)) {
        matches.push_back({row_in(word), probe});
      }
    }
  });
}

std::vector<uint32_t> KeyIndex::hashes() const {
  std::vector<uint32_t> hashes(row_count_);
  for_each_index(layout_.bucket_count(), [&](uint64_t bucket) {
    require_intact(starts_[bucket] <= starts_[bucket + 1] && starts_[bucket + 1] <= row_count_,
                   kMalformed);
    const auto leading = static_cast<uint32_t>((bucket << 32) >> layout_.bucket_bits);
    for (uint32_t entry = starts_[bucket]; entry < starts_[bucket + 1]; ++entry) {
      const uint32_t word = word_at(entry);
      hashes[row_in(word)] =
          leading | layout_.middle_of(word << kTagBits) << kTagBits | tags_[entry];
    }
  });
  return hashes;
}

}  // namespace olap
