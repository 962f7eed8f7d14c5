// The stored indexes on their own: what they answer, and what damaged ones may do.
#include <gtest/gtest.h>
#include <roaring/roaring.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>

#include "engine/index/bloom.h"
#include "engine/index/build.h"
#include "engine/index/code_matcher.h"
#include "engine/index/posting_index.h"
#include "engine/segment/part.h"

namespace olap {
namespace {

constexpr uint32_t kRows = (5 * kContainerRows) + 1000;

// Its containers are empty, arrays, bitmaps or runs.
std::vector<uint32_t> random_rows(std::mt19937& random, uint32_t limit) {
  std::vector<uint32_t> rows;
  const bool sparse = random() % 4 == 0;
  for (uint32_t base = 0; base < limit; base += kContainerRows) {
    const uint32_t kind = sparse ? 0 : random() % 5;
    const uint32_t gap = std::array{60000U, 3000U, 50U, 8U, 2000U}[kind];
    const uint32_t end = std::min(limit, base + kContainerRows);
    for (uint32_t row = base + (random() % gap); row < end; row += 1 + (random() % gap)) {
      for (uint32_t run = kind == 4 ? random() % 300 : 0; run > 0 && row + 1 < end; --run) {
        rows.push_back(row++);
      }
      rows.push_back(row);
    }
  }
  return rows;
}

std::vector<uint32_t> bits_of(const std::vector<uint64_t>& mask, uint32_t base) {
  std::vector<uint32_t> rows(count_bits(mask) + kMaskSlack);
  rows.resize(list_bits(mask, base, rows.data()));
  return rows;
}

std::vector<uint32_t> within(const std::vector<uint32_t>& rows, RowRange window) {
  return {std::ranges::lower_bound(rows, window.begin), std::ranges::lower_bound(rows, window.end)};
}

void check_posting(const Posting& posting, const std::vector<uint32_t>& rows,
                   std::mt19937& random) {
  const auto [begin, end] = std::minmax<uint32_t>({uint32_t(random() % kRows), kRows / 2});
  std::vector<uint32_t> collected;
  posting.collect({begin, end}, collected);
  EXPECT_EQ(collected, within(rows, {begin, end}));

  const uint32_t first = begin / kPageRows * kPageRows;
  std::vector<uint64_t> mask(mask_words(kPageRows));
  posting.mark({first, first + kPageRows}, mask.data());
  EXPECT_EQ(bits_of(mask, first), within(rows, {first, first + kPageRows}));
  EXPECT_EQ(posting.count({kContainerRows, kRows}), within(rows, {kContainerRows, kRows}).size());

  const std::vector<uint32_t> probed = random_rows(random, kRows);
  std::vector<uint64_t> found(mask_words(probed.size()));
  posting.probe(probed, found.data());
  std::vector<uint32_t> hits = bits_of(found, 0);
  std::ranges::transform(hits, hits.begin(), [&](uint32_t bit) { return probed[bit]; });
  std::vector<uint32_t> shared;
  std::ranges::set_intersection(rows, probed, std::back_inserter(shared));
  EXPECT_EQ(hits, shared);
}

TEST(Posting, AnswersAsItsRowsDoAndIsPortableRoaring) {
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    const std::vector<uint32_t> rows = random_rows(random, round % 2 == 0 ? kRows : kRows / 2);
    std::string bytes;
    write_posting(rows, bytes);
    ASSERT_LE(bytes.size(), rows.size() * sizeof(uint32_t));
    check_posting(Posting(bytes, rows.size()), rows, random);
    if (bytes.size() < rows.size() * sizeof(uint32_t)) {
      roaring_bitmap_t* bitmap =
          roaring_bitmap_portable_deserialize_safe(bytes.data(), bytes.size());
      ASSERT_NE(bitmap, nullptr);
      EXPECT_EQ(roaring_bitmap_get_cardinality(bitmap), rows.size());
      roaring_bitmap_free(bitmap);
    }
  }
}

// Uses a posting in every way, and checks that it keeps to the rows that it is asked about.
void exercise(const Posting& posting) {
  const RowRange window{1000, kRows - 2000};
  std::vector<uint32_t> rows;
  posting.collect(window, rows);
  ASSERT_TRUE(rows.empty() || (rows.front() >= window.begin && rows.back() < window.end));
  ASSERT_TRUE(std::is_sorted(rows.data(), rows.data() + rows.size()));

  std::vector<uint64_t> mask(mask_words(kPageRows) + 1);
  for (uint32_t first = 0; first < kRows; first += kPageRows) {
    posting.mark({first, first + kPageRows}, mask.data());
  }
  posting.probe(std::vector<uint32_t>{0, 70000, 70001, kRows - 1}, mask.data());
  ASSERT_EQ(mask.back(), 0);
}

TEST(PostingIndex, DamageIsRefusedOrHarmless) {
  std::mt19937 random(2);
  std::vector<uint64_t> codes(kRows, 1);
  for (uint64_t code = 2; code < 6; ++code) {
    for (const uint32_t row : random_rows(random, code == 2 ? kRows / 2 : kRows)) {
      codes[row] = code;
    }
  }
  const std::string intact =
      build_indexes(codes, {.shape = {}, .max_code = 5}, OLAP_INDEX_INVERTED)[0].bytes;
  std::vector<size_t> headers{0, 64};
  for (size_t at = 0; (at = intact.find_first_of(":;", at + 1)) != std::string::npos;) {
    if (intact.compare(at + 1, 1, "0") == 0 && intact[at + 3] == 0) {
      headers.push_back(at);  // looks like a Roaring cookie
    }
  }
  CodeSet wanted;
  wanted.add({2, 5});
  int refused = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string bytes = intact.substr(0, round % 10 == 0 ? random() % 200 : intact.size());
    for (int i = 0; i < 2 && !bytes.empty(); ++i) {
      bytes[(headers[random() % headers.size()] + (random() % 80)) % bytes.size()] = char(random());
    }
    try {
      const PostingIndex index(bytes, kRows);
      for (const BinRun& run : index.choose(wanted).runs) {
        for (uint32_t bin = run.begin; bin < run.end; ++bin) {
          exercise(index.posting(bin));
        }
      }
    } catch (const Damage&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 500);
}

TEST(PostingIndex, RangeBinsNarrowTowardsTheEnds) {
  std::vector<uint64_t> codes(kRows);
  std::iota(codes.begin(), codes.end(), 1);
  std::ranges::shuffle(codes, std::mt19937(3));
  const std::string bytes =
      build_indexes(codes, {.shape = {}, .max_code = kRows}, OLAP_INDEX_RANGE)[0].bytes;
  const auto choose = [&](CodeRange range) {
    CodeSet wanted;
    wanted.add(range);
    return PostingIndex(bytes, kRows).choose(wanted);
  };
  EXPECT_LE(choose({kRows - 99, kRows}).rows, 100 + 16);
  EXPECT_LE(choose({100001, 200000}).boundary_rows, 2 * kRows / 2048);
  EXPECT_LT(bytes.size(), 3 * kRows);
}

TEST(Bloom, FindsEveryValueAndFewOthers) {
  std::vector<uint64_t> codes(kRows);
  std::iota(codes.begin(), codes.end(), 1);
  const std::string bytes =
      write_bloom(codes, {.shape = {}, .max_code = kRows, .base = 0, .step = 2});
  const Bloom bloom(bytes, kRows);
  int false_hits = 0;
  for (uint32_t row = 0; row < kRows; row += 33) {
    const RowRanges zones = bloom.rows_of(bloom.probe(bloom_hash(int64_t{2} * row)));
    ASSERT_FALSE(touching(zones, {row, row + 1}).empty());
    false_hits += bloom.probe(bloom_hash((int64_t{2} * row) + 1)) != 0 ? 1 : 0;
  }
  EXPECT_LT(false_hits, kRows / 33 / 20);
  EXPECT_THROW(Bloom(bytes.substr(0, bytes.size() - 8), kRows), Damage);
  EXPECT_THROW(Bloom(bytes, 2 * kRows), Damage);
}

template <typename Code>
void check_matcher(std::mt19937_64& random, int ranges, uint64_t max_code, bool invert) {
  CodeSet set;
  std::vector<Code> codes;
  const uint64_t stride = max_code / ranges;
  for (uint64_t i = 0; i < static_cast<uint64_t>(ranges); ++i) {
    const uint64_t first = (i * stride) + (random() % (stride - 2));
    set.add({first, first + (random() % 2)});
    codes.insert(codes.end(), {Code(first), Code(first + 1), Code(first + 2), Code(i * stride)});
  }
  set = invert ? set.complement(max_code) : set;
  codes.resize(size_t{mask_words(codes.size())} * kWordRows, max_code);
  std::vector<uint64_t> mask(mask_words(codes.size()), ~uint64_t{2});
  CodeMatcher(set, max_code).narrow(codes.data(), mask);
  std::vector<uint32_t> expected;
  for (uint32_t i = 0; i < codes.size(); ++i) {
    const auto has = [&](CodeRange range) {
      return range.first <= codes[i] && codes[i] <= range.last;
    };
    if (i % kWordRows != 1 && std::ranges::any_of(set.ranges(), has)) {
      expected.push_back(i);
    }
  }
  EXPECT_EQ(bits_of(mask, 0), expected);
}

TEST(CodeMatcher, IsExactForAnyNumberOfRanges) {
  std::mt19937_64 random(4);
  for (const int ranges : {1, 2, 12, 13, 200}) {
    for (const bool invert : {false, true}) {
      check_matcher<uint32_t>(random, ranges, 1000, invert);
      check_matcher<uint32_t>(random, ranges, UINT32_MAX, invert);
      check_matcher<uint64_t>(random, ranges, UINT64_MAX - 1, invert);
    }
  }
}

}  // namespace
}  // namespace olap
