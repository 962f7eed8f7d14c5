#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "engine/runtime/error.h"
#include "engine/segment/chunk.h"
#include "unit/support/stored_values.h"
#include "unit/support/test_table.h"

namespace olap::test {
namespace {

using Texts = std::vector<std::string>;

class Writing : public testing::Test {
 protected:
  void SetUp() override { configure({.max_threads = 2, .cache_directory = ""}); }

  static std::vector<OlapValue> random_integers(size_t count) {
    std::mt19937_64 random(count);
    std::vector<OlapValue> values(count);
    std::ranges::generate(values, [&] { return integer_value(static_cast<int64_t>(random())); });
    return values;
  }

  [[nodiscard]] std::vector<int64_t> row_counts() const {
    std::vector<int64_t> counts;
    for (const OlapSegment& segment : store.segments()) {
      counts.push_back(store.stored[segment.id].facts.row_count);
    }
    return counts;
  }

  MemoryStore store;
};

TEST_F(Writing, SealingSortsStablyWithNullsFirst) {
  TestTable table{OLAP_INT32, OLAP_TEXT, OLAP_INT64};
  table.sort_by = {1, 2};
  table.columns[1].encoding = OLAP_ENCODING_RAW;
  std::mt19937_64 random(3);
  std::vector<std::tuple<int, int64_t, int>> expected;
  std::vector<OlapValue> values;
  for (int row = 0; row < 6000; ++row) {
    const int letter = static_cast<int>(random() % 7);
    // So wide that the two keys do not fit one word.
    const auto wide = static_cast<int64_t>(std::mt19937_64(random() % 4000)());
    expected.emplace_back(letter, wide, row);
    const OlapValue text = text_value(std::string(1, static_cast<char>('a' + letter)));
    values.insert(values.end(),
                  {integer_value(row), letter == 0 ? null_value() : text, integer_value(wide)});
  }
  store.write(table.get(), values, true);

  std::ranges::sort(expected);
  Texts rows;
  for (const auto& [letter, wide, row] : expected) {
    rows.push_back(std::to_string(row));
  }
  EXPECT_EQ(read_column(store, table.get(), 0), rows);
  const Summary summary(table.get(), store.segments()[0]);
  EXPECT_TRUE(summary.column(1).sorted);
  ASSERT_EQ(summary.sort_count(), 2);
  EXPECT_EQ(summary.sort_column_id(1), table.columns[2].id);
}

TEST_F(Writing, OnlySealedSegmentsHaveIndexesAndAreCurrent) {
  TestTable table{OLAP_INT64};
  table.columns[0].indexes = OLAP_INDEX_BLOOM;
  store.write(table.get(), random_integers(100));
  store.write(table.get(), random_integers(100), true);
  const std::vector<OlapSegment> segments = store.segments();
  store.in_job([&] {
    EXPECT_FALSE(Segment(table.get(), segments[0]).part(PartKind::kBloomFilter, 1));
    EXPECT_TRUE(Segment(table.get(), segments[1]).part(PartKind::kBloomFilter, 1));
  });
  EXPECT_FALSE(olap_segment_is_current(&table.get(), segments.data()));
  EXPECT_TRUE(olap_segment_is_current(&table.get(), &segments[1]));

  OlapColumnUsage usage{};
  OlapError error{};
  ASSERT_TRUE(olap_segment_add_usage(&table.get(), &segments[1], &usage, &error));
  EXPECT_EQ(usage.indexes, OLAP_INDEX_BLOOM);
  EXPECT_GT(usage.index_bytes, 0);
  EXPECT_LE(usage.index_bytes + usage.stored_bytes, store.stored[1].facts.stored_bytes);

  table.sort_by = {0};
  EXPECT_FALSE(olap_segment_is_current(&table.get(), &segments[1]));
  table.sort_by = {};
  table.columns[0].indexes = 0;
  EXPECT_FALSE(olap_segment_is_current(&table.get(), &segments[1]));
}

TEST_F(Writing, SummaryBoundsValuesAndTimes) {
  TestTable table{OLAP_TIMESTAMP, OLAP_TEXT};
  table.table.time_column = 0;
  const std::string longest(kBoundBytes + 8, 'z');
  store.write(table.get(), {integer_value(9), text_value(longest), null_value(), null_value(),
                            integer_value(-4), text_value("b")});
  store.write(table.get(), {null_value(), null_value()});
  EXPECT_EQ(identify(store.stored[0].facts.min_time), "-4");
  EXPECT_EQ(identify(store.stored[0].facts.max_time), "9");
  EXPECT_EQ(identify(store.stored[1].facts.max_time), "NULL");

  const ColumnSummary text = Summary(table.get(), store.segments()[0]).column(1);
  EXPECT_EQ(text.null_count, 1U);
  EXPECT_EQ(text.shape.max_length, longest.size());
  EXPECT_EQ(std::pair(text.min_bytes, text.min_is_prefix), std::pair(std::string_view("b"), false));
  EXPECT_EQ(text.max_bytes, longest.substr(0, kBoundBytes));
  EXPECT_TRUE(text.max_is_prefix);
}

TEST_F(Writing, AddedColumnIsItsDefaultAndDroppedOneVanishes) {
  TestTable table{OLAP_TEXT, OLAP_INT32};
  store.write(table.get(), {text_value("dropped"), integer_value(1)});
  table.columns.erase(table.columns.begin());
  table.add_column(OLAP_TEXT, text_value("five"));
  table.add_column(OLAP_NUMERIC);
  store.write(table.get(), {integer_value(2), null_value(), decimal_value(15, 1)});
  for (int merges = 0; merges < 2; ++merges) {
    EXPECT_EQ(read_column(store, table.get(), 0), (Texts{"1", "2"}));
    EXPECT_EQ(read_column(store, table.get(), 1), (Texts{"'five", "NULL"}));
    EXPECT_EQ(read_column(store, table.get(), 2), (Texts{"NULL", "'1.5"}));
    store.merge(table.get(), true);
  }
  store.in_job(
      [&] { EXPECT_FALSE(Segment(table.get(), store.segments()[0]).part(PartKind::kColumn, 1)); });
}

TEST_F(Writing, SegmentsAreCutAtSegmentRows) {
  TestTable table{OLAP_INT64};
  table.table.segment_rows = 700;
  const std::vector<OlapValue> values = random_integers(2000);
  store.write(table.get(), values);
  EXPECT_EQ(row_counts(), (std::vector<int64_t>{700, 700, 600}));
  table.table.segment_rows = 1111;
  store.merge(table.get(), false);
  EXPECT_EQ(row_counts(), (std::vector<int64_t>{1111, 889}));
  EXPECT_EQ(read_column(store, table.get(), 0), identify(values));
}

TEST_F(Writing, MergeCutsAtSegmentSizeAndAtItsMemory) {
  TestTable table{OLAP_INT64};
  const std::vector<OlapValue> values = random_integers(50000);
  store.write(table.get(), values);
  table.table.segment_size = 100000;
  store.merge(table.get(), true);
  EXPECT_NEAR(store.stored[1].facts.stored_bytes, 100000, 10000);

  table.table.segment_size = 1 << 30;
  configure({.query_memory = 256 << 10, .cache_directory = ""});
  store.merge(table.get(), true);
  EXPECT_LT(std::ranges::max(row_counts()) * sizeof(int64_t), 128 << 10);
  EXPECT_EQ(read_column(store, table.get(), 0), identify(values));
}

TEST_F(Writing, WriterIsFullAtHalfItsMemoryAndEmptyAfterAFlush) {
  configure({.query_memory = 1 << 20, .cache_directory = ""});
  TestTable table{OLAP_TEXT};
  const WriterHandle writer = make_writer(table.get());
  for (int row = 0; !olap_writer_is_full(writer.get()); ++row) {
    const std::string text = std::to_string(row) + std::string(1000, 'x');
    const OlapValue value = bytes_value(text);
    append(writer, &value, 1);
  }
  EXPECT_NEAR(olap_writer_memory(writer.get()), 512 << 10, 16 << 10);
  store.flush(writer, false);
  store.flush(writer, false);
  EXPECT_EQ(olap_writer_memory(writer.get()), 0U);
  EXPECT_EQ(store.segments().size(), 1U);
}

TEST_F(Writing, ValueMaySpanChunks) {
  TestTable table{OLAP_OPAQUE};
  const std::vector<OlapValue> noise = random_integers(150000);
  std::string bytes;
  for (const OlapValue& value : noise) {
    bytes.append(reinterpret_cast<const char*>(&value.integer), sizeof(value.integer));
  }
  store.write(table.get(), {bytes_value(bytes)});
  EXPECT_EQ(store.stored[0].chunks.size(), 3U);
  EXPECT_LE(store.stored[0].chunks[1].size(), kMaxStoredChunkBytes);
  EXPECT_TRUE(read_column(store, table.get(), 0) == Texts{"'" + bytes});
}

TEST_F(Writing, RefusedRowLeavesNoTrace) {
  TestTable table{OLAP_TEXT, OLAP_TEXT};
  const WriterHandle writer = make_writer(table.get());
  std::vector<OlapValue> row{text_value("refused"), text_value("")};
  row[1].size = OLAP_MAX_VALUE_BYTES + 1;
  OlapError error{};
  ASSERT_FALSE(olap_writer_append(writer.get(), row.data(), 1, &error));
  EXPECT_STREQ(error.sqlstate, sqlstate::kProgramLimit);
  EXPECT_STREQ(error.message,
               "a value of column \"c1\" has 268435457 bytes, and the limit is 268435456");

  row = {text_value("kept"), null_value()};
  append(writer, row.data(), 1);
  store.flush(writer, false);
  EXPECT_EQ(read_column(store, table.get(), 0), Texts{"'kept"});
  EXPECT_EQ(Summary(table.get(), store.segments()[0]).column(0).max_bytes, "kept");
}

TEST_F(Writing, TableWithoutColumnsKeepsItsRowCount) {
  TestTable table;
  const WriterHandle writer = make_writer(table.get());
  append(writer, nullptr, 5);
  store.flush(writer, false);
  store.merge(table.get(), true);
  table.add_column(OLAP_INT16, integer_value(3));
  EXPECT_EQ(read_column(store, table.get(), 0), Texts(5, "3"));
}

}  // namespace
}  // namespace olap::test
