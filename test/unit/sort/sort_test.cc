#include "engine/sort/sort.h"

#include <gtest/gtest.h>
#include <strings.h>

#include <cmath>
#include <deque>
#include <limits>
#include <numeric>
#include <random>

#include "engine/numeric/decimal.h"
#include "engine/runtime/error.h"
#include "unit/sort/table_source.h"

namespace olap {
namespace {

constexpr int64_t kMegabyte = 1 << 20;

std::atomic<size_t> collation_calls;

// Ignores case, and then goes by bytes.
int collate(const void* /*state*/, OlapBytes left, OlapBytes right) {
  ++collation_calls;
  const std::string first(left.data, left.size);
  const std::string second(right.data, right.size);
  const int order = strcasecmp(first.c_str(), second.c_str());
  return order != 0 ? order : first.compare(second);
}

constexpr OlapCollation kCollation{collate, nullptr};

OlapValue integer(int64_t number) {
  return word_value(Shape{}, number);
}

// PostgreSQL's ascending order of two values that are not NULL, written plainly.
std::weak_ordering compare_values(const OlapValue& left, const OlapValue& right, OlapType type,
                                  const OlapCollation* collation) {
  switch (left.kind) {
    case OLAP_VALUE_INTEGER:
      return left.integer <=> right.integer;
    case OLAP_VALUE_FLOAT:
      if (std::isnan(left.real) || std::isnan(right.real)) {
        return std::isnan(left.real) <=> std::isnan(right.real);
      }
      return (left.real > right.real) <=> (left.real < right.real);
    case OLAP_VALUE_DECIMAL:
      return Int128{left.integer} * power_of_ten(right.scale) <=>
             Int128{right.integer} * power_of_ten(left.scale);
    default:
      if (type == OLAP_NUMERIC) {
        return compare_numeric_text(bytes_of(left), bytes_of(right)) <=> 0;
      }
      return collation != nullptr
                 ? collate(nullptr, {left.data, left.size}, {right.data, right.size}) <=> 0
                 : bytes_of(left) <=> bytes_of(right);
  }
}

bool identical(const OlapValue& left, const OlapValue& right) {
  if (left.kind != right.kind || left.kind == OLAP_VALUE_NULL) {
    return left.kind == right.kind;
  }
  return left.kind == OLAP_VALUE_BYTES ? bytes_of(left) == bytes_of(right)
                                       : left.integer == right.integer && left.scale == right.scale;
}

// Column 0 is the row's number.
class SortTest : public testing::Test {
 protected:
  struct Setup {
    int64_t bound = -1;
    int workers = 1;
    uint32_t batch_rows = kBatchRows;
    int64_t memory = 256 * kMegabyte;
    int64_t held_by_others = 0;
  };

  void TearDown() override { configure({}); }

  void start_table(size_t rows) {
    columns_.clear();
    keys_.clear();
    texts_.clear();
    columns_.push_back({Shape{}, std::vector<OlapValue>(rows)});
    for (size_t row = 0; row < rows; ++row) {
      columns_[0].values[row] = integer(static_cast<int64_t>(row));
    }
  }

  int add_column(const Shape& shape, const std::function<OlapValue(size_t row)>& value) {
    SourceColumn column{shape};
    for (size_t row = 0; row < columns_[0].values.size(); ++row) {
      column.values.push_back(value(row));
    }
    columns_.push_back(std::move(column));
    return static_cast<int>(columns_.size()) - 1;
  }

  OlapValue text(std::string content) {
    return bytes_value(texts_.emplace_back(std::move(content)));
  }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  // From few values, so that later keys decide; among them, equal ones that look different.
  OlapValue random_value(const Shape& shape, uint64_t spread) {
    using Floats = std::numeric_limits<double>;
    const auto number = static_cast<int64_t>(random_() % spread - spread / 2);
    if (shape.form == Form::kInteger) {
      return integer(random_() % 20 == 0 ? pick({WordRange().min, WordRange().max}) : number);
    }
    if (shape.form == Form::kFloat) {
      const double real = static_cast<double>(number) / 4;
      return word_value(shape, float_to_word(pick({real, real, 0.0, -0.0, Floats::quiet_NaN(),
                                                   -Floats::infinity(), Floats::infinity(),
                                                   -Floats::denorm_min()})));
    }
    if (shape.form == Form::kMixedDecimal) {
      return word_value(shape, mixed_word(number * 10, pick({1, 2})));
    }
    if (shape.type == OLAP_NUMERIC) {
      return text(random_() % 9 == 0 ? pick({"NaN", "Infinity", "-Infinity"})
                                     : Decimal(number, 1).round(pick({0, 1, 30})).to_string());
    }
    std::string content(pick({0, 0, 6, 7, 14, 300}), 'a');
    for (uint64_t rest = random_() % spread; rest > 0; rest /= 4) {
      content += std::string_view("Bb\0\xff", 4)[rest % 4];
    }
    return text(content);
  }

  void add_random_key() {
    const auto shape = pick<Shape>({{OLAP_INT64},
                                    {OLAP_FLOAT64, Form::kFloat},
                                    {OLAP_NUMERIC, Form::kMixedDecimal, 2},
                                    {OLAP_NUMERIC, Form::kBytes},
                                    {OLAP_TEXT, Form::kBytes},
                                    {OLAP_TEXT, Form::kBytes}});
    const auto spread = pick<uint64_t>({1, 3, 40, 1'000'000});
    const auto null_percent = pick<uint64_t>({0, 0, 2, 50, 100});
    const int column = add_column(shape, [&](size_t /*row*/) {
      return random_() % 100 < null_percent ? OlapValue{} : random_value(shape, spread);
    });
    columns_[column].has_book = shape.form == Form::kBytes && pick({false, true});
    keys_.push_back({column, pick({false, true}), pick({false, true}),
                     shape.type == OLAP_TEXT && pick({false, true}) ? &kCollation : nullptr});
  }

  [[nodiscard]] std::weak_ordering compare_rows(size_t left, size_t right) const {
    for (const OlapSortKey& key : keys_) {
      const SourceColumn& column = columns_[key.column];
      const bool left_null = column.values[left].kind == OLAP_VALUE_NULL;
      const bool right_null = column.values[right].kind == OLAP_VALUE_NULL;
      const std::weak_ordering order =
          left_null || right_null ? left_null <=> right_null
                                  : compare_values(column.values[left], column.values[right],
                                                   column.shape.type, key.collation);
      if (std::is_neq(order)) {
        return (left_null || right_null ? key.nulls_first : key.descending) ? 0 <=> order : order;
      }
    }
    return std::weak_ordering::equivalent;
  }

  void take_rows(Batch& batch, std::vector<size_t>& numbers) const {
    const int64_t* first = batch.values(0).words();
    numbers.insert(numbers.end(), first, first + batch.size());
    std::vector<OlapValue> values(batch.size());
    for (int column = 1; column < std::ssize(columns_); ++column) {
      to_values(batch.values(column), columns_[column].shape, batch.size(), values.data(), 1);
      for (uint32_t i = 0; i < batch.size(); ++i) {
        ASSERT_TRUE(identical(values[i], columns_[column].values[first[i]]));
      }
    }
  }

  // A job that sorts the table, and fills `numbers` with the result's first column.
  OlapJob* start_sort(const Setup& setup, std::vector<size_t>& numbers) {
    Settings settings;
    settings.max_threads = setup.workers;
    settings.query_memory = setup.memory;
    configure(settings);
    auto source = std::make_unique<TableSource>(columns_, setup.workers, setup.batch_rows);
    source_ = source.get();
    sort_ =
        make_sort(std::move(source), {keys_.data(), static_cast<int>(keys_.size()), setup.bound});
    return make_job([this, setup, &numbers] {
      budget_ = current_budget();
      const Buffer others(setup.held_by_others);
      EXPECT_EQ(sort_->open(), 1);
      while (Batch* batch = sort_->next(0)) {
        take_rows(*batch, numbers);
      }
      EXPECT_EQ(sort_->next(0), nullptr);
    });
  }

  std::vector<size_t> sort(const Setup& setup) {
    std::vector<size_t> numbers;
    OlapJob* job = start_sort(setup, numbers);
    OlapError error;
    while (olap_job_step(job, &error) != nullptr) {
    }
    olap_job_destroy(job);
    EXPECT_STREQ(error.sqlstate, "") << error.message;
    return numbers;
  }

  // The result ascends, repeats no row, and leaves out none that comes before its last.
  void check(const Setup& setup) {
    const std::vector<size_t> result = sort(setup);
    std::vector<bool> taken(columns_[0].values.size());
    ASSERT_EQ(result.size(), std::min(taken.size(), static_cast<size_t>(setup.bound)));
    for (size_t i = 0; i < result.size(); ++i) {
      ASSERT_TRUE(i == 0 || std::is_lteq(compare_rows(result[i - 1], result[i]))) << "at " << i;
      ASSERT_FALSE(taken[result[i]]);
      taken[result[i]] = true;
    }
    for (size_t row = 0; row < taken.size() && !result.empty(); ++row) {
      ASSERT_TRUE(taken[row] || std::is_gteq(compare_rows(row, result.back()))) << "row " << row;
    }
  }

  void make_shuffled_integers(size_t rows) {
    start_table(rows);
    keys_.push_back(
        {add_column({}, [&](size_t /*row*/) { return integer(static_cast<int64_t>(random_())); }),
         false, false, nullptr});
  }

  std::mt19937_64 random_{1};
  std::deque<std::string> texts_;
  std::vector<SourceColumn> columns_;
  std::vector<OlapSortKey> keys_;
  std::unique_ptr<Operator> sort_;
  TableSource* source_ = nullptr;
  std::shared_ptr<MemoryBudget> budget_;
};

TEST_F(SortTest, FollowsPostgresOrderOnRandomTables) {
  for (int seed = 0; seed < 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    random_.seed(seed);
    start_table(pick({0, 1, 20, 300, 300, 3000}));
    for (int keys = pick({0, 1, 2, 2, 3, 5}); keys > 0; --keys) {
      add_random_key();
    }
    for (const int64_t bound : {-1, pick({0, 1, 3}), pick({10, 100, 1000})}) {
      check({.bound = bound,
             .workers = pick({1, 3}),
             .batch_rows = pick<uint32_t>({7, 200, kBatchRows}),
             .memory = pick({kMegabyte / 4, 256 * kMegabyte})});
    }
  }
}

TEST_F(SortTest, SortsByMoreKeysThanItRecursesInto) {
  start_table(200);
  for (int key = 0; key < 50; ++key) {
    keys_.push_back(
        {add_column({}, [&](size_t /*row*/) { return integer(random_() % 50 == 0 ? 1 : 0); }),
         key % 2 == 0, false, nullptr});
  }
  check({});
}

TEST_F(SortTest, TopNFetchesOtherColumnsOnlyForCandidates) {
  start_table(100'000);
  const int count = add_column({}, [](size_t /*row*/) { return integer(1); });
  // In the worst order: each batch beats all before it.
  const int rising = add_column({}, [](size_t row) { return integer(static_cast<int64_t>(row)); });
  keys_ = {{count, true, true, nullptr}, {rising, true, true, nullptr}};
  check({.bound = 10});
  EXPECT_LE(source_->decoded(0), 10 * (100'000 / kBatchRows + 1));
  keys_[1].descending = false;
  check({.bound = 10});
  EXPECT_EQ(source_->decoded(0), 10);
}

TEST_F(SortTest, ThresholdAdmitsEqualValuesWithOtherWords) {
  start_table(3);
  const Shape floats{OLAP_FLOAT64, Form::kFloat};
  const Shape mixed{OLAP_NUMERIC, Form::kMixedDecimal, 2};
  const int zeros =
      add_column(floats, [&](size_t row) { return word_value(floats, row == 2 ? 0 : -1); });
  const int ones = add_column(
      mixed, [&](size_t row) { return word_value(mixed, mixed_word(100, static_cast<int>(row))); });
  for (const int column : {zeros, ones}) {
    keys_ = {{column, false, false, nullptr}, {0, true, false, nullptr}};
    EXPECT_EQ(sort({.bound = 1, .batch_rows = 1}), std::vector<size_t>{2});
    EXPECT_EQ(source_->threshold()->word, column == zeros ? 0 : mixed_word(100, kDisplayScaleMask));
    EXPECT_FALSE(source_->threshold()->nulls_needed);
  }
}

TEST_F(SortTest, TopNJudgesADictionaryByItsCodes) {
  start_table(50'000);
  const int words = add_column({OLAP_TEXT, Form::kBytes}, [&](size_t /*row*/) {
    return text(std::to_string(random_() % 5000));
  });
  columns_[words].has_book = true;
  for (const OlapCollation* collation : {static_cast<const OlapCollation*>(nullptr), &kCollation}) {
    keys_ = {{words, false, false, collation}};
    collation_calls = 0;
    sort({.bound = 5, .batch_rows = 100});
    EXPECT_LT(source_->decoded(words), 500);
    EXPECT_LT(collation_calls, 7000);
  }
}

TEST_F(SortTest, SpillsWithinItsMemory) {
  make_shuffled_integers(300'000);
  for (const int64_t bound : {-1, 200'000}) {
    check({.bound = bound, .workers = 2, .memory = 8 * kMegabyte});
    EXPECT_GT(budget_->spilled(), 0);
    EXPECT_LT(budget_->peak(), 10 * kMegabyte);
  }
}

TEST_F(SortTest, MergesManyRunsInPassesBesideAnOperatorThatHoldsAllMemory) {
  constexpr int64_t kRows = 200'000;
  constexpr int64_t kRowBytes = 22;
  make_shuffled_integers(kRows);
  check({.memory = 2 * kMegabyte, .held_by_others = 2 * kMegabyte});
  // Some 35 runs, merged 4 at a time.
  EXPECT_GT(budget_->spilled(), 2 * kRows * kRowBytes);
  EXPECT_LT(budget_->spilled(), 4 * kRows * kRowBytes);
  EXPECT_LT(budget_->peak(), 4 * kMegabyte);
}

TEST_F(SortTest, SpillsRowsThatAreLargerThanABlock) {
  start_table(60);
  keys_.push_back(
      {add_column(
           {OLAP_TEXT, Form::kBytes},
           [&](size_t /*row*/) {
             return text(std::string(pick({10, 65'500, 200'000}), 'x') + std::to_string(random_()));
           }),
       true, false, nullptr});
  check({.batch_rows = 3, .memory = kMegabyte});
  EXPECT_GT(budget_->spilled(), 0);
}

TEST_F(SortTest, GivesItsMemoryBackWhenCancelled) {
  start_table(300'000);
  keys_.push_back({add_column({OLAP_TEXT, Form::kBytes},
                              [&](size_t /*row*/) { return text(std::to_string(random_())); }),
                   false, false, &kCollation});
  std::vector<size_t> numbers;
  OlapJob* job = start_sort({.workers = 2, .memory = 4 * kMegabyte}, numbers);
  OlapError error;
  do {
    ASSERT_NE(olap_job_step(job, &error), nullptr);
  } while (budget_ == nullptr || budget_->spilled() == 0);
  olap_job_destroy(job);
  sort_.reset();
  EXPECT_TRUE(numbers.empty());
  EXPECT_EQ(budget_->used(), 0);
}

}  // namespace
}  // namespace olap
