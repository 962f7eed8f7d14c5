#include "engine/segment/column.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "engine/abi/segment.h"

namespace olap {
namespace {

Column make_column(const std::vector<uint64_t>& codes) {
  const CodeBook book{.shape = {},
                      .max_code = std::ranges::max(codes),
                      .base = std::numeric_limits<int64_t>::min()};
  return Column(encode_column(book, codes));
}

std::vector<uint64_t> random_codes(size_t rows, int width, bool nulls, uint64_t run_rows) {
  std::mt19937_64 random(width);
  std::vector<uint64_t> codes;
  while (codes.size() < rows) {
    const uint64_t code = nulls && random() % 5 == 0 ? 0 : 1 + (random() >> (64 - width));
    codes.resize(std::min(rows, codes.size() + 1 + random() % run_rows), code);
  }
  return codes;
}

template <typename Code>
void expect_codes(const Column& column, const std::vector<uint64_t>& codes) {
  constexpr uint32_t kPiece = 8 * kBlockRows;
  constexpr Code kGuard = 0x5a5a5a5a;
  for (uint32_t first = 0; first < codes.size(); first += kPiece) {
    const uint32_t count = std::min<size_t>(kPiece, codes.size() - first);
    std::vector<Code> out(blocks_for(count) * kBlockRows + 1, kGuard);
    column.decode(first, count, out.data());
    ASSERT_TRUE(std::equal(out.begin(), out.begin() + count, codes.begin() + first));
    ASSERT_EQ(out.back(), kGuard);
  }
  std::mt19937 random(1);
  std::vector<uint32_t> rows(200);
  std::ranges::generate(rows, [&] { return random() % codes.size(); });
  std::sort(rows.begin(), rows.begin() + 100);
  std::vector<Code> fetched(rows.size());
  column.fetch(rows, fetched.data());
  for (size_t i = 0; i < rows.size(); ++i) {
    ASSERT_EQ(fetched[i], codes[rows[i]]);
  }
}

void expect_shortcuts(const std::vector<uint64_t>& codes, bool packed, bool nulls) {
  constexpr uint32_t kRows = 5 * kBlockRows;
  const Column column = make_column(codes);
  const Page& page = column.page_of(0);
  const uint64_t least = column.book().max_code / 3 + 1;
  const uint64_t greatest = column.book().max_code / 3 * 2 + 1;
  std::mt19937_64 random(1);
  std::vector<uint64_t> mask(kRows / 64);
  std::ranges::generate(mask, random);
  std::vector<uint64_t> narrowed(mask.size());
  uint64_t masked_sum = 0;
  uint32_t live = 0;
  for (uint32_t row = 0; row < kRows; ++row) {
    const uint64_t bit = mask[row / 64] & uint64_t{1} << row % 64;
    masked_sum += bit != 0 ? codes[row] : 0;
    live += bit != 0 ? 1 : 0;
    narrowed[row / 64] |= least <= codes[row] && codes[row] <= greatest ? bit : 0;
  }
  const auto if_summed = [&](uint64_t sum) {
    return packed && !nulls ? std::optional(sum) : std::nullopt;
  };
  EXPECT_EQ(page.sum(0, kRows, nullptr, kRows),
            if_summed(std::reduce(codes.begin(), codes.begin() + kRows)));
  EXPECT_EQ(page.sum(0, kRows, mask.data(), live), if_summed(masked_sum));
  EXPECT_FALSE(page.sum(0, kRows - 1, nullptr, kRows - 1));
  const std::vector<uint64_t> expected = packed ? narrowed : mask;
  EXPECT_EQ(page.narrow(0, kRows, least, greatest, mask.data()), packed);
  EXPECT_EQ(mask, expected);
}

void expect_round_trip(const std::vector<uint64_t>& codes) {
  const Column column = make_column(codes);
  expect_codes<uint64_t>(column, codes);
  if (column.book().max_code <= UINT32_MAX) {
    expect_codes<uint32_t>(column, codes);
  }
}

TEST(Column, EveryWidthOnEveryInstructionSet) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (int width = 1; width <= 64; ++width) {
      SCOPED_TRACE(std::string(hwy::TargetName(target)) + ", width " + std::to_string(width));
      expect_round_trip(random_codes(2700, width, false, 1));
      expect_round_trip(random_codes(2700, width, true, 1));
      for (const bool nulls : {false, true}) {
        expect_shortcuts(random_codes(2700, width, nulls, 1), width <= 32, nulls);
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Column, SeveralPagesPackedAndInRuns) {
  for (const int width : {20, 50}) {
    for (const uint64_t run_rows : {1, 50, 50000}) {
      const std::vector<uint64_t> codes = random_codes(2 * kPageRows + 777, width, true, run_rows);
      expect_round_trip(codes);
      EXPECT_EQ((make_column(codes).encodings() & OLAP_USES_RUN_LENGTH) != 0, run_rows > 1);
    }
  }
}

TEST(Column, NullsDoNotWidenAPage) {
  std::vector<uint64_t> codes(kPageRows);
  for (size_t row = 0; row < codes.size(); ++row) {
    codes[row] = row % 4 == 0 ? kNullCode : 1000000 + row % 4;
  }
  const Column column = make_column(codes);
  const PageStats stats = column.pages()[0];
  EXPECT_EQ(stats.encoded_bytes, kPageRows * 2 / 8);
  EXPECT_EQ(stats.min_code, 1000001U);
  EXPECT_EQ(stats.max_code, 1000003U);
  EXPECT_EQ(stats.null_count, kPageRows / 4);
}

TEST(Column, KnowsWhetherItIsSorted) {
  EXPECT_TRUE(make_column({0, 0, 1, 5, 5}).sorted());
  EXPECT_FALSE(make_column({1, 5, 0}).sorted());
}

TEST(Column, RowPastTheEndReadsAnotherRow) {
  EXPECT_EQ(make_column({7, 7, 7}).code_at(UINT32_MAX), 7U);
  EXPECT_LE(make_column(random_codes(600, 9, false, 1)).code_at(kPageRows - 1), 512U);
}

}  // namespace
}  // namespace olap
