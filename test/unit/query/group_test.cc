// Whole grouping plans over stored segments, against a std::map.
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "engine/abi/query.h"
#include "unit/support/stored_values.h"
#include "unit/support/test_table.h"

namespace olap::test {
namespace {

enum Columns : uint8_t { kFew, kSparse, kLongText, kShortText, kAmount, kColumnCount };
constexpr int kRows = 60'000;
constexpr int kSegments = 3;
constexpr int64_t kTinyMemory = 1 << 18;

using Row = std::vector<std::string>;

class GroupTest : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    std::mt19937_64 random(1);
    for (int segment = 0; segment < kSegments; ++segment) {
      std::vector<OlapValue> rows;
      for (int row = 0; row < kRows / kSegments; ++row) {
        const auto wide = static_cast<int64_t>(random() % 50'000 * 0x9e3779b97f4a7c15);
        rows.push_back(random() % 9 == 0 ? null_value() : integer_value(row % 3 - 1));
        rows.push_back(integer_value(wide));
        rows.push_back(text_value(std::string(40, 'x') + std::to_string(random() % 30'000)));
        rows.push_back(row % 7 == 0 ? null_value() : text_value(std::string(random() % 20, 'a')));
        rows.push_back(integer_value(static_cast<int64_t>(random() % 2'000'000) - 5));
      }
      store.write(table.get(), rows, true);
      values.insert(values.end(), rows.begin(), rows.end());
    }
  }

  const OlapExpr* input(int column) {
    OlapExpr& expr = exprs_.emplace_back();
    expr.kind = OLAP_EXPR_INPUT;
    expr.type = table.columns[column].type;
    expr.index = column;
    return &expr;
  }

  // count(*), sum(amount), max(long text), count(DISTINCT sparse) and the median amount.
  std::set<Row> run(const std::vector<int>& key_columns, int threads, int64_t memory) {
    configure({.max_threads = threads,
               .query_memory = memory,
               .temp_directory = testing::TempDir(),
               .cache_directory = ""});
    const std::vector<OlapSegment> segments = store.segments();
    OlapPlan scan{};
    scan.scan.table = &table.get();
    scan.scan.segments = segments.data();
    scan.scan.segment_count = kSegments;
    scan.scan.use_indexes = true;
    std::vector<const OlapExpr*> keys;
    std::ranges::transform(key_columns, std::back_inserter(keys), [&](int c) { return input(c); });
    const std::vector<OlapAggregate> aggregates{
        {OLAP_COUNT, nullptr, nullptr, false, nullptr, 0, false, false},
        {OLAP_SUM, input(kAmount), nullptr, false, nullptr, 0, false, false},
        {OLAP_MAX, input(kLongText), nullptr, false, nullptr, 0, false, false},
        {OLAP_COUNT, input(kSparse), nullptr, true, nullptr, 0, false, false},
        {OLAP_PERCENTILE_DISC, input(kAmount), nullptr, false, nullptr, 0.5, false, false}};
    const uint64_t set = (uint64_t{1} << keys.size()) - 1;
    OlapPlan group{};
    group.kind = OLAP_PLAN_GROUP;
    group.input = &scan;
    group.grouping = {{keys.data(), static_cast<int>(keys.size())}, aggregates.data(), 5, &set, 1};

    OlapError error{};
    OlapJob* job = olap_query_start(&group, &error);
    std::set<Row> result;
    store.drive(job, [&](const OlapRequest& request) {
      const auto* rows = static_cast<const OlapRows*>(request.body);
      for (size_t row = 0; request.kind == OLAP_REQUEST_ROWS && row < rows->row_count; ++row) {
        const OlapValue* first = rows->values + row * rows->column_count;
        EXPECT_TRUE(result.insert(identify({first, first + rows->column_count - 1})).second);
      }
    });
    EXPECT_TRUE(olap_query_stats(job, &stats_, &error));
    olap_job_destroy(job);
    return result;
  }

  static std::set<Row> expected(const std::vector<int>& key_columns) {
    std::map<Row, std::vector<const OlapValue*>> groups;
    for (size_t first = 0; first < values.size(); first += kColumnCount) {
      Row key;
      for (const int column : key_columns) {
        key.push_back(identify(values[first + column]));
      }
      groups[key].push_back(&values[first]);
    }
    std::set<Row> result;
    for (const auto& [key, rows] : groups) {
      int64_t sum = 0;
      std::string longest;
      std::set<int64_t> distinct;
      std::vector<int64_t> amounts;
      for (const OlapValue* row : rows) {
        sum += amounts.emplace_back(row[kAmount].integer);
        longest = std::max(longest, identify(row[kLongText]));
        distinct.insert(row[kSparse].integer);
      }
      std::ranges::sort(amounts);
      Row row = key;
      row.insert(row.end(), {std::to_string(rows.size()), std::to_string(sum), longest,
                             std::to_string(distinct.size()),
                             std::to_string(amounts[(amounts.size() - 1) / 2])});
      result.insert(row);
    }
    return result;
  }

  void expect_right_in_memory_and_spilled(const std::vector<int>& key_columns) {
    const std::set<Row> right = expected(key_columns);
    EXPECT_TRUE(run(key_columns, 1, Settings{}.query_memory) == right);
    EXPECT_EQ(stats_.spilled_bytes, 0);
    EXPECT_TRUE(run(key_columns, 3, kTinyMemory) == right);
    EXPECT_GT(stats_.spilled_bytes, 0);
  }

 private:
  static inline TestTable table{OLAP_INT16, OLAP_INT64, OLAP_TEXT, OLAP_TEXT, OLAP_INT32};
  static inline MemoryStore store;
  static inline std::vector<OlapValue> values;
  std::deque<OlapExpr> exprs_;
  OlapQueryStats stats_{};
};

TEST_F(GroupTest, WithoutKeys) {
  expect_right_in_memory_and_spilled({});
}

TEST_F(GroupTest, FewGroupsWithNullsAndShortStrings) {
  expect_right_in_memory_and_spilled({kFew, kShortText});
}

TEST_F(GroupTest, ManyGroupsOfWideNumbers) {
  expect_right_in_memory_and_spilled({kSparse, kFew});
}

TEST_F(GroupTest, ManyGroupsOfLongStrings) {
  expect_right_in_memory_and_spilled({kLongText});
}

}  // namespace
}  // namespace olap::test
