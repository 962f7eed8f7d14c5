#include "engine/index/row_set.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <string>

#include "engine/abi/row_set.h"
#include "engine/segment/page.h"

namespace olap {
namespace {

constexpr uint32_t kRows = (3 * kPageRows) + 77;

// The pages are sparse, empty, dense and short.
std::vector<uint64_t> random_bits() {
  std::mt19937 random(1);
  std::vector<uint64_t> bits(mask_words(kRows));
  for (uint32_t row = 0; row < kRows; ++row) {
    const uint32_t page = row / kPageRows;
    if (page != 1 && random() % (page == 0 ? 500 : 3) == 0) {
      set_bit(bits.data(), row);
    }
  }
  return bits;
}

std::string encode(const std::vector<uint64_t>& bits) {
  std::string bytes(olap_row_set_encode(bits.data(), kRows, nullptr), '\0');
  olap_row_set_encode(bits.data(), kRows, bytes.data());
  return bytes;
}

TEST(RowSet, ComesBackAsItWasEncoded) {
  std::vector<uint64_t> decoded(mask_words(kRows));
  EXPECT_EQ(encode(decoded), "");
  const std::string bytes = encode(random_bits());
  ASSERT_TRUE(olap_row_set_decode({bytes.data(), bytes.size()}, kRows, decoded.data()));
  EXPECT_EQ(decoded, random_bits());
}

TEST(RowSet, LeavesTheOtherRowsInMasksAndLists) {
  const std::vector<uint64_t> bits = random_bits();
  const std::string bytes = encode(bits);
  const RowSet set({bytes.data(), bytes.size()});
  EXPECT_FALSE(set.is_near({kPageRows, 2 * kPageRows}));
  EXPECT_TRUE(set.is_near({kPageRows, (2 * kPageRows) + 1}));

  for (uint32_t first = 0; first + 1024 < kRows; first += 1024) {
    std::vector<uint64_t> mask(mask_words(1024), ~uint64_t{0});
    set.clear_in(mask, first);
    for (size_t word = 0; word < mask.size(); ++word) {
      ASSERT_EQ(mask[word], ~bits[(first / kWordRows) + word]);
    }
  }

  std::vector<uint32_t> rows(kRows);
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<uint32_t> expected = rows;
  std::erase_if(expected, [&](uint32_t row) { return (bits[row / 64] >> (row % 64)) % 2 == 1; });
  set.remove_from(rows, 0);
  EXPECT_EQ(rows, expected);
}

TEST(RowSet, AddingListsGivesWhatEncodingTheBitsGives) {
  std::mt19937 random(2);
  std::vector<uint64_t> all(mask_words(kRows));
  std::string set;
  int64_t count = 0;
  for (uint32_t step = 0; step < 80; ++step) {
    std::vector<uint64_t> bits(mask_words(kRows));
    for (uint32_t i = 0; i < step; ++i) {
      // The last page is small, so its rows come again.
      const uint32_t row = i % 4 == 0 ? kRows - 1 - (random() % 77) : random() % kRows;
      set_bit(bits.data(), row);
      set_bit(all.data(), row);
    }
    const std::string more = encode(bits);
    std::vector<uint32_t> rows(more.size() / 2);
    const int64_t listed = olap_row_set_list({more.data(), more.size()}, kRows, rows.data());
    ASSERT_EQ(listed, count_bits(bits));
    std::string next(olap_row_set_room({set.data(), set.size()}, listed, kRows), '\0');
    next.resize(
        olap_row_set_add({set.data(), set.size()}, rows.data(), listed, next.data(), &count));
    set = next;
    ASSERT_EQ(set, encode(all));
    ASSERT_EQ(count, count_bits(all));
  }
  std::vector<uint32_t> rows(set.size() / 2);
  EXPECT_EQ(olap_row_set_list({set.data(), set.size()}, kRows, rows.data()), -1);
}

TEST(RowSet, DamageIsFoundOrSetsNoBitPastTheLastRow) {
  const std::string intact = encode(random_bits());
  std::vector<uint64_t> bits(mask_words(kRows) + 1);
  EXPECT_FALSE(olap_row_set_decode({intact.data(), intact.size() - 1}, kRows, bits.data()));
  EXPECT_FALSE(olap_row_set_decode({intact.data(), intact.size()}, kPageRows, bits.data()));
  for (size_t place = 0; place < intact.size(); ++place) {
    std::string bytes = intact;
    bytes[place] = static_cast<char>(~bytes[place]);
    std::ranges::fill(bits, 0);
    if (olap_row_set_decode({bytes.data(), bytes.size()}, kRows, bits.data())) {
      ASSERT_EQ(bits[kRows / kWordRows] >> (kRows % kWordRows), 0);
    }
    ASSERT_EQ(bits.back(), 0);
  }
}

}  // namespace
}  // namespace olap
