#include "engine/index/key_index.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>

namespace olap {
namespace {

// Some are repeated, one of them often, and some differ in a single bit.
std::vector<uint32_t> random_hashes(uint32_t count) {
  std::mt19937 random(count);
  std::vector<uint32_t> hashes;
  for (uint32_t row = 0; row < count; ++row) {
    const uint32_t flipped = row > 0 ? hashes[row / 2] ^ (1U << row % 32) : 0;
    hashes.push_back(row % 3 == 1 ? flipped : (row > 9 && row < 70 ? UINT32_MAX : random()));
  }
  return hashes;
}

TEST(KeyIndex, FindsJustTheRowsOfAHashAndGivesAllHashesBack) {
  for (const uint32_t count : {1U, 8U, 9U, 1000U, 262144U, 262145U, 600000U}) {
    const std::vector<uint32_t> hashes = random_hashes(count);
    const KeyIndex index(write_key_index(hashes), count);
    EXPECT_EQ(index.hashes(), hashes);

    const std::vector<uint32_t> probes{0, hashes[0], hashes[count / 2], hashes.back(), UINT32_MAX};
    std::vector<KeyIndex::Match> matches;
    index.find(probes, matches);
    for (const KeyIndex::Match match : matches) {
      EXPECT_EQ(hashes[match.row], probes[match.probe]);
    }
    for (uint32_t probe = 0; probe < probes.size(); ++probe) {
      EXPECT_EQ(std::ranges::count(matches, probe, &KeyIndex::Match::probe),
                std::ranges::count(hashes, probes[probe]));
    }
  }
}

TEST(KeyIndex, ForgedBytesGiveNoRowBeyondTheSegment) {
  constexpr uint32_t kRows = 100;
  const std::vector<uint32_t> hashes = random_hashes(kRows);
  const Part intact = write_key_index(hashes);
  EXPECT_THROW(KeyIndex(intact, 2 * kRows), Damage);
  EXPECT_THROW(KeyIndex(Part{}, kRows), Damage);
  for (size_t place = 0; place < intact.bytes.size(); ++place) {
    Buffer bytes(intact.bytes.size());
    std::memcpy(bytes.data(), intact.bytes.data(), bytes.size());
    bytes.data()[place] = '\xff';
    const KeyIndex index(make_part(std::move(bytes)), kRows);
    std::vector<KeyIndex::Match> matches;
    try {
      index.find(hashes, matches);
      EXPECT_EQ(index.hashes().size(), kRows);
    } catch (const Damage&) {
      continue;
    }
    EXPECT_TRUE(std::ranges::all_of(matches, [](auto match) { return match.row < kRows; }));
  }
}

}  // namespace
}  // namespace olap
