// The expected texts are PostgreSQL 15's answers.
#include "engine/numeric/decimal.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "engine/runtime/error.h"

namespace olap {
namespace {

// The result's text, or the error's message.
std::string calculate(const std::string& left_text, char operation, const std::string& right_text) {
  const Decimal left = Decimal::parse(left_text);
  const Decimal right = Decimal::parse(right_text);
  try {
    switch (operation) {
      case '+':
        return (left + right).to_string();
      case '-':
        return (left - right).to_string();
      case '*':
        return (left * right).to_string();
      case '/':
        return (left / right).to_string();
      default:
        return (left % right).to_string();
    }
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Decimal, ArithmeticHasPostgresDigitsAndScales) {
  struct Case {
    const char* left;
    char operation;
    const char* right;
    const char* result;
  };
  const std::vector<Case> cases = {
      {"1.5", '+', "2.25", "3.75"},
      {"999999999.999999999", '+', "0.000000001", "1000000000.000000000"},
      {"-1.50", '+', "1.5", "0.00"},
      {"Infinity", '+', "-Infinity", "NaN"},
      {"1", '-', "Infinity", "-Infinity"},
      {"1000000000000000000", '-', "0.1", "999999999999999999.9"},
      {"-0.10", '*', "0.30", "-0.0300"},
      {"-5", '*', "0.0", "0.0"},
      {"Infinity", '*', "0", "NaN"},
      {"-Infinity", '*', "-2", "Infinity"},
      {"99999999999999999999", '*', "99999999999999999999",
       "9999999999999999999800000000000000000001"},
      {"1", '/', "3", "0.33333333333333333333"},
      {"2", '/', "3", "0.66666666666666666667"},
      {"3", '/', "3", "1.00000000000000000000"},
      {"4", '/', "3", "1.3333333333333333"},
      {"10000", '/', "3", "3333.3333333333333333"},
      {"9999", '/', "10000", "0.99990000000000000000"},
      {"0", '/', "7", "0.00000000000000000000"},
      {"0.00", '/', "0.007", "0.0000000000000000"},
      {"-0.00001", '/', "70000", "-0.0000000001428571428571428571"},
      {"123456789012345678901234567891", '/', "2", "61728394506172839450617283946"},
      {"1", '/', "499999999999999999.999999999", "0.000000000000000002000000000000000000"},
      {"1", '/', "0", "division by zero"},
      {"NaN", '/', "0", "NaN"},
      {"Infinity", '/', "0", "division by zero"},
      {"Infinity", '/', "-2", "-Infinity"},
      {"Infinity", '/', "Infinity", "NaN"},
      {"1.50", '/', "Infinity", "0"},
      {"-7.5", '%', "2", "-1.5"},
      {"7", '%', "-0.30", "0.10"},
      {"1000000000000000000000000000", '%', "500000000999999999", "5999999996"},
      {"1.50", '%', "Infinity", "1.50"},
      {"Infinity", '%', "2", "NaN"},
      {"1", '%', "0", "division by zero"},
  };
  for (const auto& [left, operation, right, result] : cases) {
    EXPECT_EQ(calculate(left, operation, right), result) << left << operation << right;
  }
}

TEST(Decimal, KeepsToPostgresLimits) {
  const std::string largest_power = "1" + std::string(131071, '0');
  EXPECT_EQ(calculate(largest_power, '*', "1"), largest_power);
  EXPECT_EQ(calculate(largest_power, '*', "10"), "value overflows numeric format");
  EXPECT_EQ(calculate("0." + std::string(16382, '0') + "1", '*', "0.5"),
            "0." + std::string(16382, '0') + "1");
  EXPECT_EQ(calculate("0." + std::string(1500, '0') + "1", '/', "3"),
            "0." + std::string(1000, '0'));
}

TEST(Decimal, RoundsAndTruncates) {
  struct Case {
    const char* number;
    int scale;
    const char* rounded;
    const char* truncated;
  };
  const std::vector<Case> cases = {
      {"2.5", 0, "3", "2"},
      {"-2.5", 0, "-3", "-2"},
      {"-0.4", 0, "0", "0"},
      {"0.049", 1, "0.0", "0.0"},
      {"1.5", 4, "1.5000", "1.5000"},
      {"999999999.995", 2, "1000000000.00", "999999999.99"},
      {"1250", -2, "1300", "1200"},
      {"-49", -2, "0", "0"},
      {"5", -2000000, "0", "0"},
      {"NaN", 2, "NaN", "NaN"},
      {"-Infinity", 2, "-Infinity", "-Infinity"},
  };
  for (const auto& [number, scale, rounded, truncated] : cases) {
    EXPECT_EQ(Decimal::parse(number).round(scale).to_string(), rounded);
    EXPECT_EQ(Decimal::parse(number).truncate(scale).to_string(), truncated);
  }
}

TEST(Decimal, FindsFloorAndCeiling) {
  const std::vector<std::array<const char*, 3>> cases = {
      {"2.00", "2", "2"},
      {"2.01", "2", "3"},
      {"-2.01", "-3", "-2"},
      {"-0.5", "-1", "0"},
      {"0.0000000000001", "0", "1"},
  };
  for (const auto& [number, floor, ceiling] : cases) {
    EXPECT_EQ(Decimal::parse(number).floor().to_string(), floor);
    EXPECT_EQ(Decimal::parse(number).ceil().to_string(), ceiling);
  }
}

TEST(Decimal, RefusesMalformedText) {
  for (const char* text : {"", "-", ".5", "1.", "1.2.3", "1e5", " 1", "+1", "-NaN", "Inf", "1x"}) {
    EXPECT_THROW(Decimal::parse(text), Error) << text;
  }
  EXPECT_THROW(Decimal::parse(std::string(131073, '1')), Error);
  EXPECT_THROW(Decimal::parse("0." + std::string(16384, '1')), Error);
}

TEST(Decimal, ConvertsToScaledIntegersThatFit) {
  const ScaledInteger lowest = Decimal::parse("-92233720368547758.08").to_scaled().value();
  EXPECT_EQ(lowest.unscaled, std::numeric_limits<int64_t>::min());
  EXPECT_EQ(lowest.scale, 2);
  EXPECT_EQ(parse_scaled("-92233720368547758.08").value().unscaled, lowest.unscaled);
  for (const char* text : {"92233720368547758.08", "18446744073709551616", "0.0000000000000000001",
                           "NaN", "Infinity"}) {
    EXPECT_FALSE(Decimal::parse(text).to_scaled()) << text;
    EXPECT_FALSE(parse_scaled(text)) << text;
  }
  EXPECT_EQ(Decimal(Int128{1} << 127, 3).to_string(), "-170141183460469231731687303715884105.728");
}

TEST(Decimal, ConvertsToTheNearestDouble) {
  EXPECT_EQ(Decimal::parse("0.1").to_double(), 0.1);
  EXPECT_EQ(Decimal::parse("9007199254740993").to_double(), 9007199254740992.0);
  EXPECT_EQ(Decimal::parse("9007199254740993.00000000000000000001").to_double(),
            9007199254740994.0);
  EXPECT_EQ(Decimal::parse("0." + std::string(319, '0') + "1").to_double(), 1e-320);
  EXPECT_EQ(Decimal::parse("-Infinity").to_double(), -std::numeric_limits<double>::infinity());
  EXPECT_TRUE(std::isnan(Decimal::nan().to_double()));
  EXPECT_THROW((void)Decimal::parse("1" + std::string(309, '0')).to_double(), Error);
  EXPECT_THROW((void)Decimal::parse("0." + std::string(330, '0') + "1").to_double(), Error);
}

TEST(Decimal, NumbersAndTheirTextsCompareAlike) {
  const std::vector<std::vector<const char*>> ascending = {
      {"-Infinity"}, {"-10", "-10.0"}, {"-9.51"},      {"-9.5"},
      {"-0.001"},    {"0", "0.00"},    {"0.001"},      {"1", "1.0", "1.00"},
      {"1.01"},      {"9.999"},        {"10", "10.0"}, {"100"},
      {"Infinity"},  {"NaN"}};
  std::vector<std::pair<const char*, size_t>> ranked;
  for (size_t rank = 0; rank < ascending.size(); ++rank) {
    for (const char* text : ascending[rank]) {
      ranked.emplace_back(text, rank);
      EXPECT_EQ(canonical_numeric_text(text), ascending[rank][0]);
    }
  }
  for (const auto& [left, left_rank] : ranked) {
    for (const auto& [right, right_rank] : ranked) {
      EXPECT_EQ(Decimal::parse(left) <=> Decimal::parse(right), left_rank <=> right_rank);
      EXPECT_EQ(compare_numeric_text(left, right) <=> 0, left_rank <=> right_rank);
    }
  }
}

// Runs of nines and zeros provoke the carries, and the corrections in long division.
Natural random_natural(std::mt19937_64& random) {
  const std::string_view alphabet = std::array{"0123456789", "09", "9", "0001"}[random() % 4];
  std::string digits(1 + random() % 60, '0');
  for (char& digit : digits) {
    digit = alphabet[random() % alphabet.size()];
  }
  return Natural::from_digits(digits);
}

TEST(Natural, DivisionAndRootsInvertMultiplication) {
  std::mt19937_64 random(1);
  const Natural one(1);
  for (int i = 0; i < 5000; ++i) {
    const Natural dividend = random_natural(random);
    const Natural divisor = random_natural(random) + one;
    const auto [quotient, remainder] = dividend.divide(divisor);
    ASSERT_LT(compare(remainder, divisor), 0);
    ASSERT_EQ((quotient * divisor).to_digits(), (dividend - remainder).to_digits());
    const Natural root = dividend.square_root();
    ASSERT_LE(compare(root * root, dividend), 0);
    ASSERT_GT(compare((root + one) * (root + one), dividend), 0);
  }
}

}  // namespace
}  // namespace olap
