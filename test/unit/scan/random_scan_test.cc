// Compares scans with a row-by-row evaluation, over random data, filters and indexes.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>

#include "unit/scan/random_table.h"

namespace olap::test {
namespace {

const std::vector<OlapType> kTypes{OLAP_BOOL,    OLAP_INT16,   OLAP_INT64, OLAP_FLOAT32,
                                   OLAP_FLOAT64, OLAP_NUMERIC, OLAP_DATE,  OLAP_TEXT,
                                   OLAP_UUID,    OLAP_NUMERIC};

std::string describe(std::span<const Filter> exprs) {
  std::string text;
  for (const Filter expr : exprs) {
    if (expr->kind == OLAP_EXPR_INPUT) {
      text += " c" + std::to_string(expr->index);
    } else if (expr->kind == OLAP_EXPR_CONSTANT) {
      text += " " + identify(expr->value);
    } else {
      const std::array kinds{"", "", "and", "or", "not", "is null", "", "in"};
      const std::array comparisons{"=", "<>", "<", "<=", ">", ">="};
      text += " (";
      text += expr->kind == OLAP_EXPR_COMPARE ? comparisons[expr->comparison] : kinds[expr->kind];
      text += describe(std::span(expr->args, expr->arg_count));
      for (const OlapValue& value : std::span(expr->list, expr->list_count)) {
        text += " " + identify(value);
      }
      text += ")";
    }
  }
  return text;
}

std::vector<int64_t> passing(RandomTable& data, const std::vector<int64_t>& stored_order,
                             const std::vector<Filter>& filters) {
  std::vector<int64_t> ids = stored_order;
  for (const Filter filter : filters) {
    const std::vector<RandomTable::Truth> truths = data.evaluate(*filter);
    int64_t* kept = ids.data();
    for (const int64_t *id = kept, *end = id + ids.size(); id != end; ++id) {
      *kept = *id;
      kept += truths.data()[*id] == RandomTable::kTrue ? 1 : 0;
    }
    ids.resize(kept - ids.data());
  }
  return ids;
}

// Checks some rows of a column: their values, their codes and the batch's bounds.
void check_column(RandomTable& data, Batch& batch, int column) {
  const Shape& shape = batch.shapes()[column];
  std::vector<OlapValue> values(batch.size());
  to_values(batch.values(column), shape, batch.size(), values.data(), 1);
  const WordRange bounds = batch.bounds(column);
  const CodeBook* book = batch.code_book(column);
  for (uint32_t row = 0; row < batch.size(); row += 1 + (batch.size() / 8)) {
    const OlapValue& expected = data.value(column, batch.values(0).words()[row]);
    ASSERT_EQ(identify(values[row]), identify(expected));
    const bool is_null = expected.kind == OLAP_VALUE_NULL;
    ASSERT_TRUE(book == nullptr || (batch.codes(column)[row] == kNullCode) == is_null);
    if (!is_null && shape.form != Form::kBytes) {
      const int64_t word = word_of(shape, values[row]);
      ASSERT_TRUE(bounds.min <= word && word <= bounds.max);
    }
  }
}

void check_batch(RandomTable& data, Batch& batch, int depth) {
  if (data.chance(2)) {
    check_column(data, batch, data.any_column());
  }
  if (depth > 0 && data.chance(3)) {
    auto* positions = batch.arena().allocate<uint16_t>(kBatchRows);
    const int stride = data.chance(2) ? 3 : 100;
    size_t count = 0;
    for (uint32_t row = 0; row < batch.size() && count < kBatchRows; row += data.below(stride)) {
      positions[count++] = row;
    }
    Batch& subset = batch.subset({positions, count});
    check_batch(data, subset, depth - 1);
    ASSERT_EQ(subset.values(0).words()[count - 1], batch.values(0).words()[positions[count - 1]]);
  }
}

void check_filters(RandomTable& data, int rounds) {
  const std::vector<int64_t> stored_order = run_scan(data.store, data.table, {}).ids;
  ASSERT_EQ(stored_order.size(), data.row_count);
  for (int round = 0; round < rounds; ++round) {
    std::vector<Filter> filters(1 + data.below(2));
    const int same_column = data.chance(4) ? data.any_column() : 0;
    std::ranges::generate(filters, [&] {
      return same_column > 0 ? data.draw_leaf(same_column) : data.draw_filter(data.below(3));
    });
    SCOPED_TRACE(describe(filters));
    const std::vector<int64_t> expected = passing(data, stored_order, filters);
    const auto scan = [&](const ScanOptions& options) {
      return run_scan(data.store, data.table, filters, options);
    };
    ASSERT_EQ(scan({.inspect = [&](Batch& batch) { check_batch(data, batch, 2); }}).ids, expected);
    ASSERT_EQ(scan({.use_indexes = false}).ids, expected);
    ASSERT_EQ(scan({.threads = 3, .read_ids = false}).count, expected.size());
  }
}

// As the sort would order two rows, ties aside.
bool precedes(const RandomTable& data, int column, const Threshold& threshold, int64_t left,
              int64_t right) {
  const OlapValue& a = data.value(column, left);
  const OlapValue& b = data.value(column, right);
  if (a.kind == OLAP_VALUE_NULL || b.kind == OLAP_VALUE_NULL) {
    return a.kind != b.kind && (a.kind == OLAP_VALUE_NULL) == threshold.nulls_first;
  }
  const int sign = order(data.table.columns[column].type, a, b);
  return threshold.descending ? sign > 0 : sign < 0;
}

// Sets a threshold at a row of the first batch: no row that is at least as good may then be lost.
void check_threshold(RandomTable& data, const std::vector<int64_t>& stored_order) {
  const int column = data.any_column();
  const auto threshold = std::make_shared<Threshold>(data.chance(2), data.chance(2));
  const std::vector<Filter> filters{data.draw_filter(1)};
  int64_t pivot = -1;
  const auto tighten = [&](Batch& batch) {
    const Shape& shape = batch.shapes()[column];
    const uint32_t row = data.below(static_cast<int>(batch.size()));
    if (pivot < 0 && shape.form != Form::kBytes && !batch.values(column).is_null(row)) {
      pivot = batch.values(0).words()[row];
      threshold->word = to_words(batch.values(column), shape, batch.size(), batch.arena())[row];
      threshold->nulls_needed = threshold->nulls_first;
    }
  };
  const ScanOptions options{.threshold_column = column, .threshold = threshold, .inspect = tighten};
  std::vector<int> yielded(data.row_count);
  for (const int64_t id : run_scan(data.store, data.table, filters, options).ids) {
    ++yielded[id];
  }
  for (const int64_t id : passing(data, stored_order, filters)) {
    ASSERT_TRUE(std::exchange(yielded[id], 0) == 1 ||
                (pivot >= 0 && precedes(data, column, *threshold, pivot, id)));
  }
  ASSERT_EQ(std::ranges::count(yielded, 0), data.row_count);
}

void check_table(RandomTable& data, int rounds, int threshold_rounds) {
  ASSERT_NO_FATAL_FAILURE(check_filters(data, rounds));
  const std::vector<int64_t> stored_order = run_scan(data.store, data.table, {}).ids;
  for (int round = 0; round < threshold_rounds; ++round) {
    ASSERT_NO_FATAL_FAILURE(check_threshold(data, stored_order));
  }
}

// Another --gtest_random_seed gives other tables.
uint64_t seed_of(int number) {
  return (uint64_t{1000} * GTEST_FLAG_GET(random_seed)) + number;
}

TEST(RandomScan, SmallSegmentsOfEveryType) {
  for (int number = 0; number < 40; ++number) {
    SCOPED_TRACE("table " + std::to_string(number));
    RandomTable data(seed_of(number), kTypes, 20);
    for (int segment = 0; segment < 4; ++segment) {
      data.add_segment(1 + data.below(segment == 0 ? 4 : 700), !data.chance(4));
      if (segment == 1) {
        data.add_late_column(kTypes[number % kTypes.size()]);
      }
    }
    ASSERT_NO_FATAL_FAILURE(check_table(data, 100, 20));
  }
}

TEST(RandomScan, SegmentsOfManyPagesWithEveryInstructionSet) {
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  for (size_t number = 0; number < 9; ++number) {
    SCOPED_TRACE("table " + std::to_string(number));
    hwy::SetSupportedTargetsForTest(targets[number % targets.size()]);
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
    RandomTable data(seed_of(static_cast<int>(number)), {OLAP_INT16, OLAP_INT64, kTypes[number]},
                     600);
    data.add_segment(number % 3 == 0 ? 270000 : 70000 + data.below(1000), true);
    data.add_segment(32768, true);
    check_table(data, number % 3 == 0 ? 40 : 80, 6);
  }
  hwy::SetSupportedTargetsForTest(0);
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
}

}  // namespace
}  // namespace olap::test
