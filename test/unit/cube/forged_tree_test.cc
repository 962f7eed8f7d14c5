// A table's owner can store any bytes with right checksums, so no tree may be trusted.
#include <gtest/gtest.h>

#include <random>

#include "engine/abi/query.h"
#include "engine/segment/segment.h"
#include "engine/segment/segment_builder.h"
#include "unit/support/memory_store.h"
#include "unit/support/test_table.h"

namespace olap::test {
namespace {

constexpr int kRows = 600;

OlapExpr input(int column, OlapType type) {
  OlapExpr expr{};
  expr.kind = OLAP_EXPR_INPUT;
  expr.type = type;
  expr.index = column;
  return expr;
}

Part with_changed_byte(const Part& part, std::mt19937& random) {
  Buffer copy(part.bytes.size());
  part.bytes.copy(copy.data(), copy.size());
  copy.data()[random() % copy.size()] = static_cast<char>(random());
  return make_part(std::move(copy));
}

class ForgedTree : public testing::Test {
 protected:
  ForgedTree() {
    table_.table.star_trees = &tree_;
    table_.table.star_tree_count = 1;
    std::vector<OlapValue> rows;
    for (int i = 0; i < kRows; ++i) {
      rows.insert(rows.end(), {integer_value(i % 7), text_value(std::to_string(i % 5)),
                               i % 3 == 0 ? null_value() : integer_value(i)});
    }
    store_.write(table_.get(), rows, true);
  }

  // Adds a copy of the first segment, with one byte changed in one part of its tree.
  void forge(std::mt19937& random) {
    store_.in_job([&] {
      const Segment original(table_.get(), store_.segments().front());
      SegmentBuilder builder(table_.get(), true);
      for (int column = 0; column < 3; ++column) {
        builder.add_column(column, original.part(PartKind::kColumn, column + 1));
      }
      BuiltStarTree tree{
          original.summary().star_tree(0), original.part(PartKind::kStarTree, 0), {}};
      tree.summary.stored_bytes = 0;
      while (Part part = original.part(PartKind::kStarTreeColumn, tree.columns.size())) {
        tree.columns.push_back(std::move(part));
      }
      Part& victim =
          random() % 3 == 0 ? tree.description : tree.columns[random() % tree.columns.size()];
      victim = with_changed_byte(victim, random);
      builder.add_star_tree(std::move(tree));
      builder.finish(kRows);
    });
  }

  // The sum of count(*) over the groups of the last segment.
  int64_t count_rows(int key_column) {
    const OlapSegment segment = store_.segments().back();
    const OlapExpr* key = &columns_[key_column];
    const uint64_t set = 1;
    std::vector<OlapAggregate> aggregates;
    for (const auto kind : {OLAP_COUNT, OLAP_AVG, OLAP_MAX, OLAP_APPROX_COUNT_DISTINCT}) {
      aggregates.emplace_back().kind = kind;
      aggregates.back().argument = kind == OLAP_COUNT ? nullptr : &columns_[2];
    }
    OlapPlan scan{};
    scan.scan = {&table_.get(), &segment, 1, {}, true, {true, nullptr, 0}, false};
    OlapPlan group{};
    group.kind = OLAP_PLAN_GROUP;
    group.input = &scan;
    group.grouping = {{&key, 1}, aggregates.data(), static_cast<int>(aggregates.size()), &set, 1};

    int64_t total = 0;
    OlapError error{};
    const std::unique_ptr<OlapJob, decltype(&olap_job_destroy)> job(
        olap_query_start(&group, &error), olap_job_destroy);
    store_.drive(job.get(), [&](const OlapRequest& request) {
      const auto* rows = static_cast<const OlapRows*>(request.body);
      for (size_t row = 0; request.kind == OLAP_REQUEST_ROWS && row < rows->row_count; ++row) {
        total += rows->values[row * rows->column_count + 1].integer;
      }
    });
    OlapQueryStats stats{};
    olap_query_stats(job.get(), &stats, &error);
    served_ += stats.star_tree_segments;
    return total;
  }

  TestTable table_{OLAP_INT32, OLAP_TEXT, OLAP_INT64};
  const OlapExpr columns_[3] = {input(0, OLAP_INT32), input(1, OLAP_TEXT), input(2, OLAP_INT64)};
  const OlapDimension dimensions_[2] = {{0, nullptr, 0}, {1, nullptr, 0}};
  const OlapMeasure measures_[3] = {{OLAP_MEASURE_SUM, 2, &columns_[2]},
                                    {OLAP_MEASURE_MAX, 2, &columns_[2]},
                                    {OLAP_MEASURE_DISTINCT_SKETCH, 2, &columns_[2]}};
  const OlapStarTree tree_{1, dimensions_, 2, false, measures_, 3, 2};
  MemoryStore store_;
  int64_t served_ = 0;
};

TEST_F(ForgedTree, GivesABoundedAnswerOrAnErrorOfCorruption) {
  ASSERT_EQ(count_rows(0), kRows);
  ASSERT_EQ(count_rows(1), kRows);
  ASSERT_EQ(served_, 2);
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 1500; ++round) {
    forge(random);
    try {
      EXPECT_LE(count_rows(round % 2), kRows);
    } catch (const EngineError& error) {
      EXPECT_EQ(error.sqlstate, "XX001") << error.what();
      ++refused;
    }
    store_.stored.back().live = false;
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace olap::test
