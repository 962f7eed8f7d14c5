#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>

#include "unit/support/stored_values.h"
#include "unit/support/test_table.h"

namespace olap::test {
namespace {

using Random = std::mt19937_64;
using Generator = std::function<OlapValue(Random&)>;

constexpr int64_t kLeast = std::numeric_limits<int64_t>::min();
constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Case {
  const char* name;
  OlapType type;
  Generator next;
};

int64_t around_zero(Random& random, int64_t reach) {
  return static_cast<int64_t>(random() % (2 * reach + 1)) - reach;
}

Generator one_of(std::vector<OlapValue> values) {
  return [values](Random& random) { return values[random() % values.size()]; };
}

std::string random_bytes(Random& random, size_t size, int alphabet) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) {
    byte = static_cast<char>(random() % alphabet * 255);
  }
  return bytes;
}

std::vector<Case> integer_cases() {
  return {
      {"bool", OLAP_BOOL, one_of({integer_value(0), integer_value(1)})},
      {"constant", OLAP_INT16, one_of({integer_value(-32768)})},
      {"int32", OLAP_INT32, [](Random& r) { return integer_value(static_cast<int32_t>(r())); }},
      {"dates", OLAP_DATE,
       one_of({integer_value(INT32_MIN), integer_value(INT32_MAX), integer_value(9)})},
      {"int64", OLAP_INT64, [](Random& r) { return integer_value(static_cast<int64_t>(r())); }},
      {"ends", OLAP_TIMESTAMP,
       one_of({integer_value(kLeast), integer_value(kMost), integer_value(0)})},
      {"two ends", OLAP_INT64, one_of({integer_value(kLeast), integer_value(kMost)})},
      {"near ends", OLAP_INT64,
       one_of({integer_value(kLeast + 1), integer_value(kMost - 1), integer_value(0)})},
      {"seconds", OLAP_TIMESTAMPTZ,
       [](Random& r) { return integer_value(around_zero(r, 100000) * 1000000); }},
  };
}

std::vector<Case> float_cases() {
  const Generator specials =
      one_of({float_value(NAN), float_value(kInfinity), float_value(-kInfinity), float_value(0.0),
              float_value(-0.0), float_value(1.5), float_value(0x1p-149)});
  const auto cents = [](Random& r) { return static_cast<double>(around_zero(r, 99999)) / 100; };
  return {
      {"specials8", OLAP_FLOAT64, specials},
      {"specials4", OLAP_FLOAT32, specials},
      {"zeros", OLAP_FLOAT64, one_of({float_value(0.0), float_value(-0.0), float_value(2)})},
      {"magnitudes", OLAP_FLOAT64, one_of({float_value(1e15), float_value(0.001)})},
      {"cents8", OLAP_FLOAT64, [=](Random& r) { return float_value(cents(r)); }},
      {"cents4", OLAP_FLOAT32,
       [=](Random& r) { return float_value(static_cast<float>(cents(r))); }},
      {"bits8", OLAP_FLOAT64, [](Random& r) { return float_value(std::bit_cast<double>(r())); }},
      {"bits4", OLAP_FLOAT32,
       [](Random& r) { return float_value(std::bit_cast<float>(static_cast<uint32_t>(r()))); }},
  };
}

std::vector<Case> numeric_and_bytes_cases() {
  return {
      {"decimal", OLAP_NUMERIC, [](Random& r) { return decimal_value(around_zero(r, 9999), 2); }},
      {"mixed", OLAP_NUMERIC, [](Random& r) { return decimal_value(around_zero(r, 99), r() % 9); }},
      {"too mixed", OLAP_NUMERIC, one_of({decimal_value(kMost, 0), decimal_value(-1, 18)})},
      {"NaN", OLAP_NUMERIC, one_of({text_value("NaN"), decimal_value(150, 2)})},
      {"empty", OLAP_TEXT, one_of({text_value("")})},
      {"prefixes", OLAP_TEXT, [](Random& r) { return text_value(random_bytes(r, r() % 18, 2)); }},
      {"long", OLAP_OPAQUE, [](Random& r) { return text_value(random_bytes(r, 70, 256)); }},
      {"uuid", OLAP_UUID, [](Random& r) { return text_value(random_bytes(r, 16, 256)); }},
  };
}

std::vector<OlapValue> generate(const Generator& next, size_t rows, Random& random) {
  const uint64_t null_percent = std::array{0, 0, 10, 100}[random() % 4];
  const uint64_t run_rows = std::array{1, 1, 60}[random() % 3];
  std::vector<OlapValue> values;
  while (values.size() < rows) {
    const OlapValue value = random() % 100 < null_percent ? null_value() : next(random);
    values.resize(std::min(rows, values.size() + 1 + random() % run_rows), value);
  }
  return values;
}

void expect_ordered_book(const CodeBook& book) {
  for (uint64_t code = 1; book.ordered && code < std::min<uint64_t>(book.max_code, 3000); ++code) {
    if (book.kind == CodeBook::Kind::kBytes) {
      ASSERT_LT(book.bytes(code), book.bytes(code + 1));
    } else {
      ASSERT_LT(book.word(code), book.word(code + 1));
    }
  }
}

void expect_round_trips(const std::vector<Case>& cases) {
  Random random(1);
  for (const Case& tested : cases) {
    for (int round = 0; round < 18; ++round) {
      SCOPED_TRACE(std::string(tested.name) + ", round " + std::to_string(round));
      TestTable table{tested.type};
      table.columns[0].encoding = static_cast<OlapEncoding>(round % 3);
      const size_t rows = std::array{1, 3, 512, 513, 1500, 2500}[round / 3];
      const std::vector<OlapValue> values = generate(tested.next, rows, random);
      MemoryStore store;
      store.write(table.get(), values);
      ASSERT_EQ(read_column(store, table.get(), 0), identify(values));
      store.in_job([&] {
        expect_ordered_book(Segment(table.get(), store.segments()[0]).column(0)->book());
      });
      store.merge(table.get(), true);
      ASSERT_EQ(read_column(store, table.get(), 0), identify(values));
    }
  }
}

TEST(RoundTrip, Integers) {
  expect_round_trips(integer_cases());
}

TEST(RoundTrip, Floats) {
  expect_round_trips(float_cases());
}

TEST(RoundTrip, NumericsAndBytes) {
  expect_round_trips(numeric_and_bytes_cases());
}

// The book that 4,096 such values get; its arrays are gone.
CodeBook book_for(OlapType type, const Generator& next) {
  Random random(2);
  std::vector<OlapValue> values(4096);
  std::ranges::generate(values, [&] { return next(random); });
  TestTable table{type};
  MemoryStore store;
  store.write(table.get(), values);
  CodeBook book;
  store.in_job([&] { book = Segment(table.get(), store.segments()[0]).column(0)->book(); });
  return book;
}

CodeBook book_for(const std::vector<Case>& cases, std::string_view name) {
  const Case& found = *std::ranges::find(cases, name, &Case::name);
  return book_for(found.type, found.next);
}

TEST(Encoding, WholeSecondsHaveAStep) {
  EXPECT_EQ(book_for(integer_cases(), "seconds").step, 1000000U);
}

TEST(Encoding, FewSparseNumbersGetADictionaryAndManyDoNot) {
  EXPECT_EQ(book_for(integer_cases(), "dates").kind, CodeBook::Kind::kNumbers);
  EXPECT_EQ(book_for(integer_cases(), "int64").kind, CodeBook::Kind::kLinear);
  EXPECT_EQ(book_for(integer_cases(), "bool").kind, CodeBook::Kind::kLinear);
}

TEST(Encoding, FloatsShrink) {
  EXPECT_EQ(book_for(float_cases(), "cents8").divisor, 100);
  EXPECT_EQ(book_for(float_cases(), "cents4").divisor, 100);
  EXPECT_LE(book_for(float_cases(), "bits4").max_code, UINT32_MAX);
}

TEST(Encoding, SingleNanIsPostgresqlsNan) {
  EXPECT_EQ(std::bit_cast<uint32_t>(number_to_single(single_to_number(NAN))), 0x7fc00000U);
}

TEST(Encoding, NumericsTakeTheNarrowestForm) {
  const std::vector<Case> cases = numeric_and_bytes_cases();
  EXPECT_EQ(book_for(cases, "decimal").shape.form, Form::kDecimal);
  EXPECT_EQ(book_for(cases, "mixed").shape.form, Form::kMixedDecimal);
  EXPECT_EQ(book_for(cases, "too mixed").shape.form, Form::kBytes);
}

TEST(Encoding, OnlyLongUniqueStringsAreRaw) {
  EXPECT_FALSE(book_for(numeric_and_bytes_cases(), "long").ordered);
  EXPECT_TRUE(book_for(numeric_and_bytes_cases(), "uuid").ordered);
}

}  // namespace
}  // namespace olap::test
