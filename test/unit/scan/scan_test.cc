// What a scan skips and which indexes it uses, as its counters show.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "engine/index/build.h"
#include "engine/segment/segment_builder.h"
#include "unit/scan/scan_harness.h"

namespace olap::test {
namespace {

using Names = std::set<std::string>;

enum EventColumn { kId, kTime, kShop, kKey, kProduct, kColour, kLatency, kName, kEventColumns };
constexpr int kSegments = 3;
constexpr int kSegmentRows = 131072;
constexpr int kRows = kSegments * kSegmentRows;

int64_t event(int column, int64_t id) {
  uint64_t mixed = (id + 1) * (0x9e3779b97f4a7c15 + (2 * column));
  mixed = (mixed ^ (mixed >> 29)) * (0xbf58476d1ce4e5b9 + (2 * column));
  const auto random = static_cast<int64_t>((mixed ^ (mixed >> 32)) >> 1);
  const int64_t values[] = {id,           id * 10,    random % 8,      random,
                            random % 999, random % 5, random % 100000, random % 50};
  return values[column];
}

class Events : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    table.columns[kKey].indexes = OLAP_INDEX_BLOOM;
    table.columns[kProduct].indexes = table.columns[kColour].indexes = OLAP_INDEX_INVERTED;
    table.columns[kLatency].indexes = OLAP_INDEX_RANGE;
    table.sort_by = {kShop, kTime};
    table.table.time_column = kTime;
    table.table.segment_rows = kSegmentRows;
    std::vector<OlapValue> names;
    for (int i = 0; i < 50; ++i) {
      names.push_back(text_value("name " + std::to_string(i)));
    }
    std::vector<OlapValue> values;
    for (int id = 0; id < kRows; ++id) {
      for (int column = 0; column < kEventColumns; ++column) {
        const int64_t value = event(column, id);
        values.push_back(column == kName ? names[value] : integer_value(value));
      }
    }
    store.write(table.get(), values, true);
  }

  static ScanResult scan(const std::vector<Filter>& filters, const ScanOptions& options = {}) {
    return run_scan(store, table, filters, options);
  }

  template <typename Holds>
  static uint64_t count_where(const Holds& holds) {
    uint64_t count = 0;
    for (int id = 0; id < kRows; ++id) {
      count += holds(id) ? 1 : 0;
    }
    return count;
  }

  static inline TestTable table{OLAP_INT64, OLAP_TIMESTAMPTZ, OLAP_INT32, OLAP_INT64,
                                OLAP_INT32, OLAP_INT16,       OLAP_INT32, OLAP_TEXT};
  static inline MemoryStore store;
  Filters make{table};
};

TEST_F(Events, PrunesBySummariesWithoutReadingAChunk) {
  const int chunks_read = store.chunks_read;
  const ScanResult result = scan({make.compare(kId, OLAP_LESS, integer_value(kSegmentRows)),
                                  make.compare(kTime, OLAP_GREATER, integer_value(kRows * 5))});
  EXPECT_EQ(result.count, 0);
  EXPECT_EQ(result.stats.segments_total, kSegments);
  EXPECT_EQ(result.stats.segments_pruned[OLAP_PRUNED_BY_TIME], 1);
  EXPECT_EQ(result.stats.segments_pruned[OLAP_PRUNED_BY_MIN_MAX], 2);
  EXPECT_EQ(store.chunks_read, chunks_read);
}

TEST_F(Events, PrunesByDictionary) {
  const ScanResult result = scan({make.compare(kName, OLAP_EQUAL, text_value("name 3x"))});
  EXPECT_EQ(result.stats.segments_pruned[OLAP_PRUNED_BY_DICTIONARY], kSegments);
}

TEST_F(Events, SearchesBothSortKeys) {
  const ScanResult result =
      scan({make.equal(kShop, 3), make.compare(kTime, OLAP_GREATER_EQUAL, integer_value(5000)),
            make.compare(kTime, OLAP_LESS, integer_value(9000))});
  EXPECT_EQ(result.count,
            count_where([](int id) { return event(kShop, id) == 3 && id >= 500 && id < 900; }));
  EXPECT_EQ(result.indexes, (Names{"sorted(c1)", "sorted(c2)"}));
  EXPECT_EQ(result.stats.entries_in_filter, 0);
  EXPECT_EQ(result.stats.entries_after_filter, result.count);
  EXPECT_EQ(result.stats.segments_matched, 1);
  EXPECT_EQ(result.stats.pages_skipped, 3);
  EXPECT_EQ(result.advised_workers, 1);
}

TEST_F(Events, SearchesTheSecondKeyUnderEachValueOfTheFirst) {
  const ScanResult result = scan({make.equal(kTime, 1230)});
  EXPECT_EQ(result.ids, std::vector<int64_t>{123});
  EXPECT_EQ(result.stats.entries_in_filter, 0);
}

TEST_F(Events, BloomFiltersPruneSegmentsAndZones) {
  int64_t pruned = 0;
  int64_t entries = 0;
  for (int64_t id = 0; id < kRows; id += kRows / 100) {
    const ScanResult result = scan({make.equal(kKey, event(kKey, id))});
    ASSERT_EQ(result.ids, std::vector{id});
    pruned += result.stats.segments_pruned[OLAP_PRUNED_BY_BLOOM];
    entries += result.stats.entries_in_filter;
  }
  EXPECT_GT(pruned, 190);
  EXPECT_LT(entries / 100, kSegmentRows / 40);
}

TEST_F(Events, IntersectsPostingsAndFetchesSingleRows) {
  const ScanResult result = scan({make.equal(kColour, 2), make.equal(kProduct, 77)});
  EXPECT_EQ(result.count, count_where([](int id) {
              return event(kColour, id) == 2 && event(kProduct, id) == 77;
            }));
  EXPECT_EQ(result.indexes, (Names{"inverted(c4)", "inverted(c5)"}));
  EXPECT_EQ(result.stats.entries_in_filter, 0);
  EXPECT_EQ(result.stats.encoded_bytes, 0);
  EXPECT_EQ(result.batches, kSegments);
  EXPECT_EQ(result.advised_workers, 1);
}

TEST_F(Events, CountsFromCardinalities) {
  const Filter filter = make.compare(kProduct, OLAP_NOT_EQUAL, integer_value(5));
  const ScanResult result = scan({filter}, {.read_ids = false});
  EXPECT_EQ(result.count, count_where([](int id) { return event(kProduct, id) != 5; }));
  EXPECT_EQ(result.stats.pages_skipped, kRows / 32768);

  int batches = 0;
  std::vector<int64_t> late_ids;
  const auto read_one = [&](Batch& batch) {
    if (++batches == 3) {
      late_ids.assign(batch.values(0).words(), batch.values(0).words() + batch.size());
    }
  };
  EXPECT_EQ(scan({filter}, {.read_ids = false, .inspect = read_one}).count, result.count);
  const std::vector<int64_t> ids = scan({filter}).ids;
  EXPECT_EQ(late_ids, std::vector(&ids[2 * kBatchRows], &ids[3 * kBatchRows]));
}

TEST_F(Events, RangeIndexReadsOnlyItsBoundary) {
  const ScanResult result = scan({make.compare(kLatency, OLAP_GREATER, integer_value(50000)),
                                  make.compare(kLatency, OLAP_LESS, integer_value(50900))});
  EXPECT_EQ(result.count, count_where([](int id) {
              return event(kLatency, id) > 50000 && event(kLatency, id) < 50900;
            }));
  EXPECT_EQ(result.indexes, Names{"range(c6)"});
  EXPECT_LE(result.stats.entries_in_filter, 2 * kRows / 2048);
}

TEST_F(Events, UnitesDifferentIndexes) {
  const Filter filter =
      make.apply(OLAP_EXPR_OR,
                 {make.equal(kProduct, 1), make.compare(kLatency, OLAP_LESS, integer_value(90))});
  const ScanResult result = scan({filter});
  EXPECT_EQ(result.indexes, (Names{"inverted(c4)", "range(c6)"}));
  EXPECT_LT(result.stats.entries_in_filter, 100);

  const ScanResult plain = scan({filter}, {.use_indexes = false});
  EXPECT_EQ(plain.ids, result.ids);
  EXPECT_TRUE(plain.indexes.empty());
  EXPECT_GT(plain.stats.entries_in_filter, kRows);
}

TEST_F(Events, GathersTheFewRowsThatAnExpressionPasses) {
  const ScanResult result =
      scan({make.compare(make.column(kProduct), OLAP_EQUAL, make.column(kColour))});
  EXPECT_EQ(result.count,
            count_where([](int id) { return event(kProduct, id) == event(kColour, id); }));
  EXPECT_LE(result.batches, 10);
}

TEST_F(Events, EstimatesTheRowsOfAnOrigin) {
  const auto check = [](Batch& batch) {
    EXPECT_NEAR(batch.origin().expected_rows, kSegmentRows / 2.0, kSegmentRows / 4.0);
  };
  scan({make.compare(kLatency, OLAP_LESS, integer_value(50000))}, {.inspect = check});
}

TEST_F(Events, WorkersYieldEachRowOnce) {
  ScanResult result = scan({}, {.threads = 4});
  EXPECT_GT(result.advised_workers, 1);
  EXPECT_EQ(result.stats.segments_matched, kSegments);
  std::vector<int64_t> all(kRows);
  std::iota(all.begin(), all.end(), 0);
  std::ranges::sort(result.ids);
  EXPECT_EQ(result.ids, all);
}

TEST_F(Events, LatestRowsComeFromTheNewestSegmentAlone) {
  const auto threshold = std::make_shared<Threshold>(true, true);
  const auto keep_latest = [&](Batch& batch) {
    const int64_t* times = batch.values(kTime).words();
    threshold->word =
        std::max(threshold->word.load(), *std::max_element(times, times + batch.size()));
  };
  const ScanResult result =
      scan({}, {.threshold_column = kTime, .threshold = threshold, .inspect = keep_latest});
  EXPECT_EQ(threshold->word, event(kTime, kRows - 1));
  EXPECT_EQ(result.stats.segments_pruned[OLAP_PRUNED_BY_LIMIT], kSegments - 1);
  EXPECT_LE(result.count, 2 * kBatchRows);
  EXPECT_EQ(result.advised_workers, 1);
}

TEST(Scan, WithoutSegmentsYieldsNothing) {
  TestTable table{OLAP_INT64, OLAP_NUMERIC};
  MemoryStore store;
  Filters make(table);
  EXPECT_EQ(run_scan(store, table, {make.equal(0, 1)}).count, 0);
}

TEST(Scan, RechecksEveryFilterOfAColumnWhoseCodesAreNotInOrder) {
  TestTable table{OLAP_INT64, OLAP_NUMERIC};
  MemoryStore store;
  store.write(table.get(), {integer_value(0), text_value("NaN"), integer_value(1), null_value(),
                            integer_value(2), decimal_value(5, 0)});
  Filters make(table);
  const Filter small = make.compare(1, OLAP_LESS, decimal_value(9, 0));
  const Filter is_null = make.apply(OLAP_EXPR_IS_NULL, {make.column(1)});
  EXPECT_EQ(run_scan(store, table, {small}).ids, std::vector<int64_t>{2});
  EXPECT_EQ(run_scan(store, table, {small, is_null}).count, 0);
}

TEST(Scan, NamesADamagedIndex) {
  for (const OlapIndexKind kind : {OLAP_INDEX_INVERTED, OLAP_INDEX_RANGE, OLAP_INDEX_BLOOM}) {
    TestTable table{OLAP_INT64};
    table.columns[0].indexes = kind;
    MemoryStore store;
    store.in_job([&] {
      const std::vector<uint64_t> codes{2, 1, 3};
      const CodeBook book{.shape = {}, .max_code = 3};
      const auto bytes = std::make_shared<std::string>(build_indexes(codes, book, kind)[0].bytes);
      bytes->resize(12);
      SegmentBuilder builder(table.get(), true);
      builder.add_column(0, encode_column(book, codes));
      builder.add_part({part_kind_of(kind), table.columns[0].id}, {*bytes, bytes});
      builder.finish(codes.size());
    });
    Filters make(table);
    EXPECT_EQ(run_scan(store, table, {make.equal(0, 2)}, {.use_indexes = false}).count, 1);
    try {
      run_scan(store, table, {make.equal(0, 2)});
      ADD_FAILURE() << "no error from index " << kind;
    } catch (const EngineError& error) {
      EXPECT_EQ(error.sqlstate, "XX001");
      EXPECT_TRUE(
          std::string(error.what()).starts_with(R"(column "c0" of segment 0 of table "t")"));
    }
  }
}

TEST(Scan, LeavesVeryDeepFiltersToTheExpressions) {
  TestTable table{OLAP_INT64};
  MemoryStore store;
  store.write(table.get(), {integer_value(1), integer_value(2), integer_value(3)});
  Filters make(table);
  Filter filter = make.equal(0, 2);
  for (int i = 0; i < 101; ++i) {
    filter = make.apply(OLAP_EXPR_NOT, {filter});
  }
  EXPECT_EQ(run_scan(store, table, {filter}).ids, (std::vector<int64_t>{1, 3}));
}

}  // namespace
}  // namespace olap::test
