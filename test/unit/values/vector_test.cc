#include "engine/values/vector.h"

#include <gtest/gtest.h>

#include <limits>
#include <string>
#include <vector>

#include "engine/values/code_book.h"
#include "unit/support/stored_values.h"
#include "unit/support/test_table.h"

namespace olap::test {
namespace {

// Each value in its own narrowest shape, widened to the shape that holds them all.
std::vector<std::string> widened(const std::vector<OlapValue>& values, Form expected_form) {
  Shape united = shape_of(OLAP_NUMERIC, values[0]);
  for (const OlapValue& value : values) {
    united = unite(united, shape_of(OLAP_NUMERIC, value));
  }
  EXPECT_EQ(united.form, expected_form);
  Arena arena;
  std::vector<std::string> texts;
  for (const OlapValue& value : values) {
    const Shape own = shape_of(OLAP_NUMERIC, value);
    OlapValue back{};
    to_values(widen(broadcast(value, own, 1, arena), own, united, 1, arena), united, 1, &back, 1);
    texts.push_back(identify(back));
  }
  return texts;
}

TEST(Shapes, NumericsKeepTheirDisplayScaleInEveryForm) {
  using Texts = std::vector<std::string>;
  EXPECT_EQ(widened({null_value(), decimal_value(-5, 2), decimal_value(0, 2)}, Form::kDecimal),
            (Texts{"NULL", "'-0.05", "'0.00"}));
  EXPECT_EQ(
      widened({decimal_value(-15, 1), decimal_value(1500, 3), null_value()}, Form::kMixedDecimal),
      (Texts{"'-1.5", "'1.500", "NULL"}));
  EXPECT_EQ(widened({decimal_value(WordRange{}.min, 0), decimal_value(1, 18)}, Form::kBytes),
            (Texts{"'-9223372036854775808", "'0.000000000000000001"}));
  EXPECT_EQ(widened({text_value("NaN"), decimal_value(7, 0), null_value()}, Form::kBytes),
            (Texts{"'NaN", "'7", "NULL"}));
}

TEST(Words, FloatsSortAsInPostgreSql) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::vector<double> ascending{-kInfinity, -1.5,      -0.0,         0.0,
                                      5e-324,     kInfinity, -std::nan("")};
  Arena arena;
  const int64_t* words =
      to_words({ascending.data()}, widest_shape(OLAP_FLOAT64), ascending.size(), arena);
  for (size_t i = 0; i < ascending.size(); ++i) {
    EXPECT_EQ(words[i], float_to_word(ascending[i]));
    EXPECT_TRUE(i == 0 || words[i - 1] < words[i]) << i;
  }
}

TEST(Vectors, PositionsIgnoreFlagsPastTheEnd) {
  Arena arena;
  std::vector<uint8_t> flags(200 + kSimdPadding, 1);
  std::vector<uint16_t> expected;
  for (uint16_t size = 0; size < 200; ++size) {
    const Positions positions = positions_of(flags.data(), size, arena);
    ASSERT_EQ(std::vector(positions.begin(), positions.end()), expected);
    flags[size] = size % 3 == 0 ? 0 : size;
    if (flags[size] != 0) {
      expected.push_back(size);
    }
  }
}

TEST(CodeBooks, LowerBoundFindsTheFirstCodeThatIsNotLess) {
  const CodeBook book{.shape = {}, .max_code = 4, .base = -10, .step = 5};
  const std::vector<std::pair<int64_t, uint64_t>> cases{
      {WordRange{}.min, 1}, {-10, 1}, {-9, 2}, {-5, 2}, {5, 4}, {6, 5}, {WordRange{}.max, 5}};
  for (const auto& [word, code] : cases) {
    EXPECT_EQ(book.lower_bound(word), code) << word;
  }
}

}  // namespace
}  // namespace olap::test
