#include "engine/index/bloom.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>

#include "engine/runtime/job.h"
#include "engine/segment/column.h"
#include "engine/segment/part.h"

namespace olap {
namespace {

constexpr uint32_t kZones = 64;
// Together these give a false hit in one zone of 2,000, which is one segment of 30.
constexpr uint32_t kBitsPerValue = 16;
constexpr int kProbes = 9;

struct Header {
  uint32_t zone_rows;
  uint32_t slots;
};

template <typename Visit>
void for_each_slot(uint64_t hash, uint64_t slots, const Visit& visit) {
  constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  for (int i = 0; i < kProbes; ++i) {
    visit(((hash >> 32) * slots) >> 32);
    hash *= kMultiplier;
  }
}

}  // namespace

uint64_t bloom_hash(int64_t word) {
  return XXH3_64bits(&word, sizeof(word));
}

uint64_t bloom_hash(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::string write_bloom(std::span<const uint64_t> codes, const CodeBook& book) {
  const size_t blocks = (codes.size() / (size_t{kZones} * kBlockRows)) + 1;
  const auto zone_rows = static_cast<uint32_t>(blocks * kBlockRows);
  const auto values = std::min<uint64_t>({zone_rows, codes.size(), book.max_code}) + 1;
  const Header header{zone_rows, static_cast<uint32_t>(values * kBitsPerValue)};

  std::string out(sizeof(Header) + (header.slots * sizeof(uint64_t)), '\0');
  *reinterpret_cast<Header*>(out.data()) = header;
  auto* slots = reinterpret_cast<uint64_t*>(out.data() + sizeof(Header));
  for (size_t first = 0; first < codes.size(); first += kBlockRows) {
    checkpoint();
    const uint64_t zone = uint64_t{1} << (first / zone_rows);
    uint64_t previous = kNullCode;
    for (const uint64_t code :
         codes.subspan(first, std::min<size_t>(kBlockRows, codes.size() - first))) {
      if (code != kNullCode && code != previous) {
        const uint64_t hash = bloom_hash(book, code);
        for_each_slot(hash, header.slots, [&](size_t slot) { slots[slot] |= zone; });
        previous = code;
      }
    }
  }
  return out;
}

Bloom::Bloom(std::string_view bytes, uint32_t row_count) : row_count_(row_count) {
  constexpr const char* kMalformed = "a bloom filter is malformed";
  require_intact(bytes.size() > sizeof(Header), kMalformed);
  const auto& header = *reinterpret_cast<const Header*>(bytes.data());
  require_intact(bytes.size() == sizeof(Header) + (header.slots * sizeof(uint64_t)) &&
                     uint64_t{header.zone_rows} * kZones >= row_count,
                 kMalformed);
  zone_rows_ = header.zone_rows;
  slots_ = {reinterpret_cast<const uint64_t*>(bytes.data() + sizeof(Header)), header.slots};
}

uint64_t Bloom::probe(uint64_t hash) const {
  uint64_t zones = ~uint64_t{0};
  for_each_slot(hash, slots_.size(), [&](size_t slot) { zones &= slots_[slot]; });
  return zones;
}

RowRanges Bloom::rows_of(uint64_t zones) const {
  RowRanges ranges;
  for (; zones != 0; zones &= zones - 1) {
    const uint64_t begin = uint64_t{zone_rows_} * std::countr_zero(zones);
    if (begin < row_count_) {
      ranges.push_back({static_cast<uint32_t>(begin),
                        static_cast<uint32_t>(std::min<uint64_t>(begin + zone_rows_, row_count_))});
    }
  }
  coalesce(ranges);
  return ranges;
}

}  // namespace olap
