// What SQL cannot see: shapes, codings and the number of host calls. sql/expression_*.sql compare
// the values with PostgreSQL's.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "engine/numeric/decimal.h"
#include "unit/expr/workbench.h"

namespace olap::test {
namespace {

std::vector<OlapValue> cycle(int64_t first, int64_t count, size_t rows) {
  std::vector<OlapValue> values;
  for (size_t row = 0; row < rows; ++row) {
    values.push_back(whole(first + static_cast<int64_t>(row) % count));
  }
  return values;
}

OlapValue decimal(int64_t unscaled, int scale) {
  return word_value({.form = Form::kDecimal, .scale = static_cast<uint8_t>(scale)}, unscaled);
}

void expect_within_shape(const Workbench::Outcome& outcome) {
  for (const OlapValue& value : outcome.values) {
    if (value.kind == OLAP_VALUE_NULL) {
      ASSERT_TRUE(outcome.shape.nullable);
    } else if (outcome.shape.form != Form::kBytes) {
      ASSERT_GE(word_of(outcome.shape, value), outcome.shape.range.min);
      ASSERT_LE(word_of(outcome.shape, value), outcome.shape.range.max);
    }
  }
}

TEST(Arithmetic, IsUncheckedJustWhenTheRangesAllow) {
  Workbench bench;
  const OlapExpr* x = bench.column(OLAP_INT32, cycle(-3, 10, 10));
  const auto safe = bench.run(bench.function(OLAP_MULTIPLY, OLAP_INT32, {x, bench.integer(-5)}));
  EXPECT_FALSE(safe.can_fail);
  EXPECT_FALSE(safe.shape.nullable);
  EXPECT_EQ(safe.shape.range.min, -30);
  EXPECT_EQ(safe.shape.range.max, 15);
  EXPECT_THROW(bench.run(bench.function(OLAP_MULTIPLY, OLAP_INT32, {x, bench.integer(1 << 29)})),
               EngineError);
}

Decimal apply(OlapFunction function, const Decimal& left, const Decimal& right) {
  switch (function) {
    case OLAP_ADD:
      return left + right;
    case OLAP_SUBTRACT:
      return left - right;
    case OLAP_MULTIPLY:
      return left * right;
    case OLAP_DIVIDE:
      return left / right;
    default:
      return left % right;
  }
}

// Of up to `bits` bits, and none 0.
std::vector<OlapValue> random_decimals(std::mt19937_64& random, int bits) {
  const int scale = static_cast<int>(random() % 7);
  const int scales = random() % 2 == 0 ? 1 : 3;
  std::vector<OlapValue> values;
  for (int row = 0; row < 40; ++row) {
    values.push_back(decimal((static_cast<int64_t>(random()) >> (64 - bits)) | 1,
                             scale + static_cast<int>(random() % scales)));
  }
  return values;
}

TEST(Arithmetic, DecimalsOfEveryWidthAreExactAndInsideTheirShape) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 300; ++round) {
    Workbench bench;
    const auto lefts = random_decimals(random, static_cast<int>(2 + random() % 63));
    const auto rights = random_decimals(random, static_cast<int>(2 + random() % 63));
    const auto function = static_cast<OlapFunction>(round % 5);
    const int digits = static_cast<int>(random() % 12) - 3;
    const OlapExpr* result =
        bench.function(function, OLAP_NUMERIC,
                       {bench.column(OLAP_NUMERIC, lefts), bench.column(OLAP_NUMERIC, rights)});
    const auto exact = bench.run(result);
    const auto rounded =
        bench.run(bench.function(OLAP_ROUND, OLAP_NUMERIC, {result, bench.integer(digits)}));
    expect_within_shape(exact);
    expect_within_shape(rounded);
    for (size_t row = 0; row < lefts.size(); ++row) {
      const Decimal expected = apply(function, Decimal(lefts[row].integer, lefts[row].scale),
                                     Decimal(rights[row].integer, rights[row].scale));
      ASSERT_EQ(exact.texts[row], "'" + expected.to_string());
      ASSERT_EQ(rounded.texts[row], "'" + expected.round(digits).to_string());
    }
  }
}

TEST(Arithmetic, IntegerDivisionIsExactAtEveryWidth) {
  std::mt19937_64 random(2);
  for (int bits = 2; bits < 64; ++bits) {
    Workbench bench;
    std::vector<OlapValue> dividends;
    std::vector<OlapValue> divisors;
    for (int row = 0; row < 100; ++row) {
      const int64_t divisor = (static_cast<int64_t>(random()) >> (63 - random() % (bits - 1))) | 1;
      const int64_t multiple = (static_cast<int64_t>(random()) >> (64 - bits)) / divisor * divisor;
      dividends.push_back(whole(multiple + row % 3 - 1));
      divisors.push_back(whole(divisor));
    }
    const std::vector arguments{bench.column(OLAP_INT64, dividends),
                                bench.column(OLAP_INT64, divisors)};
    const auto quotients = bench.run(bench.function(OLAP_DIVIDE, OLAP_INT64, arguments));
    const auto remainders = bench.run(bench.function(OLAP_MODULO, OLAP_INT64, arguments));
    expect_within_shape(quotients);
    expect_within_shape(remainders);
    for (size_t row = 0; row < dividends.size(); ++row) {
      ASSERT_EQ(quotients.values[row].integer, dividends[row].integer / divisors[row].integer);
      ASSERT_EQ(remainders.values[row].integer, dividends[row].integer % divisors[row].integer);
    }
  }
}

TEST(Case, KeepsEachArmsScaleInWords) {
  Workbench bench;
  const OlapExpr* amount = bench.column(OLAP_NUMERIC, {decimal(150, 2), decimal(-200, 2)});
  const OlapExpr* zero = bench.constant(OLAP_NUMERIC, decimal(0, 0));
  const auto outcome = bench.run(bench.node(
      OLAP_EXPR_CASE, OLAP_NUMERIC, {bench.compare(amount, OLAP_GREATER, zero), amount, zero}));
  EXPECT_EQ(outcome.shape.form, Form::kMixedDecimal);
  EXPECT_EQ(outcome.texts, (std::vector<std::string>{"'1.50", "'0"}));
}

TEST(HostCall, SeesOnlyTheArgumentsThatReachIt) {
  Workbench bench;
  const OlapExpr* x = bench.column(OLAP_INT32, cycle(0, 10, 9000));
  const OlapExpr* y = bench.column(OLAP_INT32, cycle(0, 3, 9000));
  std::set<int64_t> seen;
  const OlapExpr* call = bench.call(OLAP_INT32, {x, y}, [&](const OlapValue* arguments) {
    seen.insert(arguments[0].integer);
    return std::vector{whole(arguments[0].integer * 10 + arguments[1].integer)};
  });
  const auto outcome = bench.run(bench.node(
      OLAP_EXPR_CASE, OLAP_INT32, {bench.compare(x, OLAP_GREATER, bench.integer(7)), call, y}));
  EXPECT_EQ(seen, (std::set<int64_t>{8, 9}));
  EXPECT_LE(bench.host_rows, 2 * 6);  // the two workers may ask at the same moment
  for (int64_t row = 0; row < 9000; ++row) {
    ASSERT_EQ(outcome.values[row].integer, (row % 10 > 7 ? row % 10 * 10 : 0) + row % 3);
  }
}

TEST(HostCall, StaysRightWhenItsResultsOutgrowMemory) {
  Workbench bench;
  const std::string long_text(2000, 'x');
  const OlapExpr* call = bench.call(
      OLAP_TEXT, {bench.column(OLAP_INT32, cycle(0, 2000, 8000))}, [&](const OlapValue* arguments) {
        return std::vector{bytes_value(std::string_view(long_text).substr(arguments->integer))};
      });
  Settings usual = settings();
  configure({.max_threads = 2, .query_memory = 1 << 20, .cache_directory = ""});
  const auto outcome = bench.run(bench.function(OLAP_LENGTH, OLAP_INT32, {call}));
  bench.host_rows = 0;
  const auto texts = bench.run(call);
  configure(std::move(usual));
  EXPECT_GT(bench.host_rows, 2 * 2000);
  for (size_t row = 0; row < 8000; ++row) {
    ASSERT_EQ(outcome.values[row].integer, 2000 - row % 2000);
    ASSERT_EQ(texts.texts[row], "'" + long_text.substr(row % 2000));
  }
}

TEST(Coding, NarrowWordsAreNumberedForTheWholeQuery) {
  Workbench bench;
  std::vector<OlapValue> values = cycle(1000, 5000, 6000);
  values[7] = {};
  const OlapExpr* digit = bench.function(OLAP_MODULO, OLAP_INT32,
                                         {bench.column(OLAP_INT32, values), bench.integer(10)});
  const auto outcome = bench.run(digit, true);
  EXPECT_EQ(outcome.coding_size, 11);
  EXPECT_TRUE(outcome.coding_is_universal);
  EXPECT_EQ(outcome.texts, bench.run(digit).texts);
}

TEST(Coding, ALargeDictionaryIsNumberedByTheFunctionsValues) {
  Workbench bench;
  std::vector<std::string> urls;
  for (int row = 0; row < 40'000; ++row) {
    urls.push_back(row == 5 ? "NULL" : "//" + std::to_string(row % 7) + "/" + std::to_string(row));
  }
  const auto outcome =
      bench.run(bench.function(OLAP_SPLIT_PART, OLAP_TEXT,
                               {bench.texts(urls), bench.text("/"), bench.integer(3)}),
                true);
  EXPECT_EQ(outcome.coding_size, 8);
  for (size_t row = 0; row < urls.size(); ++row) {
    ASSERT_EQ(outcome.texts[row], row == 5 ? "NULL" : "'" + std::to_string(row % 7));
  }
}

bool matches(std::string_view text, std::string_view pattern) {
  if (pattern.empty()) {
    return text.empty();
  }
  if (pattern[0] == '%') {
    return matches(text, pattern.substr(1)) || (!text.empty() && matches(text.substr(1), pattern));
  }
  return !text.empty() && (pattern[0] == '_' || pattern[0] == text[0]) &&
         matches(text.substr(1), pattern.substr(1));
}

TEST(Like, ASearchOfTheDictionaryAgreesWithTheDefinition) {
  std::mt19937_64 random(3);
  const auto word = [&](std::string_view letters, size_t longest) {
    std::string text(random() % (longest + 1), ' ');
    std::ranges::generate(text, [&] { return letters[random() % letters.size()]; });
    return text;
  };
  Workbench bench;
  std::vector<std::string> texts(1200);
  std::ranges::generate(texts, [&] { return word("abc", 12); });
  const OlapExpr* column = bench.texts(texts);
  for (int round = 0; round < 100; ++round) {
    const std::string pattern = word("aabbc%%%_", 7);
    const auto outcome =
        bench.run(bench.function(OLAP_LIKE, OLAP_BOOL, {column, bench.text(pattern)}));
    for (size_t row = 0; row < texts.size(); ++row) {
      ASSERT_EQ(outcome.values[row].integer, matches(texts[row], pattern))
          << texts[row] << " LIKE " << pattern;
    }
  }
}

// A zone whose offset changes every 250 units of time, and grains of 100.
class TimeCall : public testing::TestWithParam<int64_t> {
 protected:
  static constexpr int64_t kUnit = 1'000'000'000;

  static int64_t floor_divide(int64_t time, int64_t width) {
    return time / width - (time % width < 0 ? 1 : 0);
  }
  static int64_t period(int64_t time) { return floor_divide(time, 250 * kUnit); }
  static int64_t offset(int64_t time) { return period(time) % 2 == 0 ? 37 * kUnit : -13 * kUnit; }
  static int64_t label(int64_t time) {
    return floor_divide(time + offset(time), 100 * kUnit) * 1'000'000 + period(time);
  }
  static std::vector<OlapValue> periods(const OlapValue* range) {
    std::vector<OlapValue> values;
    for (int64_t start = range[0].integer; start <= range[1].integer;
         start = (period(start) + 1) * 250 * kUnit) {
      values.insert(values.end(), {whole(start), whole(offset(start))});
    }
    return values;
  }
};

TEST_P(TimeCall, AsksOnceForEachGrainThatOccurs) {
  std::mt19937_64 random(4);
  std::vector<OlapValue> times;
  std::set<int64_t> grains;
  for (int row = 0; row < 5000; ++row) {
    times.push_back(whole((static_cast<int64_t>(random()) % GetParam()) * kUnit - row % 2));
    grains.insert(label(times.back().integer));
  }
  Workbench bench;
  OlapExpr* call =
      bench.call(OLAP_INT64, {bench.column(OLAP_TIMESTAMPTZ, times)},
                 [](const OlapValue* time) { return std::vector{whole(label(time->integer))}; });
  const OlapGrain grain{OLAP_GRAIN_CONSTANT,
                        100 * kUnit,
                        0,
                        -(kUnit << 20),
                        kUnit << 20,
                        {bench.add_host(periods)},
                        1,
                        true,
                        0,
                        false};
  call->kind = OLAP_EXPR_TIME_CALL;
  call->grain = &grain;
  for (const bool by_coding : {false, true}) {
    bench.host_rows = 0;
    const auto outcome = bench.run(call, by_coding);
    EXPECT_LE(bench.host_rows, 2 * grains.size() + 1);
    EXPECT_EQ(outcome.coding_is_universal, by_coding);
    for (size_t row = 0; row < times.size(); ++row) {
      ASSERT_EQ(outcome.values[row].integer, label(times[row].integer));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(FewAndManyPeriods, TimeCall, testing::Values(100, 2000, 30'000));

}  // namespace
}  // namespace olap::test
