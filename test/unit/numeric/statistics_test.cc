// The expected texts are PostgreSQL 15's answers.
#include "engine/numeric/statistics.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace olap {
namespace {

TEST(Statistics, FinalsHavePostgresDigitsAndScales) {
  struct Case {
    std::vector<const char*> values;
    const char* avg;
    const char* var_pop;
    const char* var_samp;
    const char* stddev_pop;
    const char* stddev_samp;
  };
  const std::vector<Case> cases = {
      {{"1", "2", "4"},
       "2.3333333333333333",
       "1.5555555555555556",
       "2.3333333333333333",
       "1.2472191289246471",
       "1.5275252316519467"},
      {{"5"}, "5.0000000000000000", "0", "NULL", "0", "NULL"},
      {{"1.50", "1.5"}, "1.5000000000000000", "0", "0", "0", "0"},
      {{"0.001", "1000.5", "-3"},
       "332.5003333333333333",
       "223113.278333555556",
       "334669.917500333333",
       "472.348683001822",
       "578.506627015053"},
      {{"9000000000000000001", "9000000000000000003", "-7"},
       "5999999999999999999",
       "18000000000000000036000000000000000019",
       "27000000000000000054000000000000000028",
       "4242640687119285151",
       "5196152422706631886"},
      {{"1", "Infinity"}, "Infinity", "NaN", "NaN", "NaN", "NaN"},
      {{"NaN"}, "NaN", "NaN", "NULL", "NaN", "NULL"},
  };
  for (const Case& expected : cases) {
    Decimal sum;
    Decimal squares;
    for (const char* value : expected.values) {
      sum += Decimal::parse(value);
      squares += Decimal::parse(value) * Decimal::parse(value);
    }
    const auto count = static_cast<int64_t>(expected.values.size());
    const auto spread = [&](bool sample, bool take_root) {
      const std::optional<Decimal> result = variance(count, sum, squares, sample, take_root);
      return result ? result->to_string() : "NULL";
    };
    EXPECT_EQ(average(sum, count).to_string(), expected.avg);
    EXPECT_EQ(spread(false, false), expected.var_pop);
    EXPECT_EQ(spread(true, false), expected.var_samp);
    EXPECT_EQ(spread(false, true), expected.stddev_pop);
    EXPECT_EQ(spread(true, true), expected.stddev_samp);
  }
  EXPECT_FALSE(variance(0, Decimal(), Decimal(), false, false));
}

TEST(Statistics, FixedWidthPathsAgreeWithDecimals) {
  std::mt19937_64 random(2);
  std::array<char, kMaxAverageText> text{};
  for (int i = 0; i < 20000; ++i) {
    const Int128 sum = ((Int128{random()} << 64) | random()) >> (random() % 128);
    const int scale = static_cast<int>(random() % (i % 2 == 0 ? 5 : 61));
    const auto count = std::max<int64_t>(static_cast<int64_t>(random() >> (1 + random() % 63)), 1);
    ASSERT_EQ(std::string(text.data(), write_numeric_text(sum, scale, text.data())),
              Decimal(sum, scale).to_string());
    ASSERT_EQ(std::string(text.data(), average(sum, scale, count, text.data())),
              average(Decimal(sum, scale), count).to_string());
  }
}

}  // namespace
}  // namespace olap
