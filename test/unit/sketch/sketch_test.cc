#include "engine/sketch/sketch.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <limits>
#include <random>
#include <vector>

#include "engine/runtime/error.h"
#include "engine/sketch/value_hash.h"

namespace olap {
namespace {

using Floats = std::numeric_limits<double>;

// Gives the sketch exactly the room that it asks for.
template <typename Update, typename Argument>
void update(std::string& state, Update function, const Argument& argument) {
  const size_t size = state.size();
  const size_t needed = function(state.data(), size, size, argument);
  if (needed > size) {
    state.resize(needed, '?');
    ASSERT_EQ(function(state.data(), size, needed, argument), needed);
  }
}

uint64_t hash_of(int64_t number) {
  return sketch_hash(OLAP_INT64, word_value(Shape{}, number));
}

std::string count_range(int64_t first, int64_t count) {
  std::string state;
  for (int64_t number = first; number < first + count; ++number) {
    update(state, distinct_sketch::add, hash_of(number));
  }
  return state;
}

std::string summarise(const std::vector<double>& values) {
  std::string state;
  for (const double value : values) {
    update(state, quantile_sketch::add, value);
  }
  return state;
}

// Deals the values out unevenly, and merges the parts in a random tree.
template <typename Value, typename Add, typename Merge>
std::string split_and_merge(std::vector<Value> values, Add add, Merge merge,
                            std::mt19937_64& random) {
  std::ranges::shuffle(values, random);
  std::vector<std::string> parts(1 + random() % 8);
  for (const Value value : values) {
    update(parts[random() % (1 + random() % parts.size())], add, value);
  }
  for (; parts.size() > 1; parts.pop_back()) {
    std::ranges::shuffle(parts, random);
    update(parts.front(), merge, parts.back());
  }
  return parts.front();
}

TEST(DistinctSketch, IsExactForFewValues) {
  std::string state;
  for (int64_t count = 0; count <= distinct_sketch::kExactLimit; ++count) {
    ASSERT_EQ(distinct_sketch::estimate(state), count);
    update(state, distinct_sketch::add, hash_of(count));
    update(state, distinct_sketch::add, hash_of(count / 2));
  }
  EXPECT_EQ(count_range(0, 3).size(), 40);
  EXPECT_EQ(count_range(0, 100'000).size(), 16'392);
}

// docs/approximate.md quotes what this prints.
TEST(DistinctSketch, KeepsToItsStandardErrorAtEveryCount) {
  constexpr int kTrials = 50;
  for (const int64_t count : {2'000, 10'000, 50'000, 500'000}) {
    double sum = 0;
    double squares = 0;
    double worst = 0;
    for (int64_t trial = 0; trial < kTrials; ++trial) {
      const int64_t estimate = distinct_sketch::estimate(count_range(trial << 32, count));
      const double error = static_cast<double>(estimate - count) / static_cast<double>(count);
      sum += error;
      squares += error * error;
      worst = std::max(worst, std::abs(error));
    }
    const double standard_error = std::sqrt(squares / kTrials);
    std::cout << count << " values: standard error " << standard_error << ", worst " << worst
              << '\n';
    EXPECT_LT(std::abs(sum / kTrials), 0.003);
    EXPECT_LT(standard_error, 0.01);
    EXPECT_LT(worst, 0.03);
  }
}

TEST(DistinctSketch, DoesNotDependOnOrderOrMerging) {
  std::mt19937_64 random(1);
  for (const int64_t count : {0, 1, 5, 700, 1535, 1536, 1537, 3000, 20'000}) {
    std::vector<uint64_t> hashes;
    for (int64_t i = 0; i < 2 * count; ++i) {
      hashes.push_back(hash_of(i / 2));
    }
    const int64_t expected = distinct_sketch::estimate(count_range(0, count));
    for (int trial = 0; trial < 10; ++trial) {
      ASSERT_EQ(distinct_sketch::estimate(
                    split_and_merge(hashes, distinct_sketch::add, distinct_sketch::merge, random)),
                expected);
    }
  }
}

std::vector<double> random_values(int distribution, std::mt19937_64& random) {
  std::vector<double> values(5000);
  for (double& value : values) {
    const double normal = std::normal_distribution()(random);
    const double any =
        std::ldexp(1 + std::fmod(std::abs(normal), 1), static_cast<int>(random() % 2046) - 1022);
    value = std::array{normal, std::exp(normal * 3), std::round(normal * 20),
                       std::copysign(any, normal)}[distribution];
  }
  return values;
}

TEST(QuantileSketch, KeepsToItsRelativeErrorWhateverTheOrderOrMerging) {
  std::mt19937_64 random(2);
  double worst = 0;
  for (int distribution = 0; distribution < 4; ++distribution) {
    std::vector<double> values = random_values(distribution, random);
    const std::string state = summarise(values);
    const std::string merged =
        split_and_merge(values, quantile_sketch::add, quantile_sketch::merge, random);
    std::ranges::sort(values);
    for (int step = 0; step <= 200; ++step) {
      const double fraction = step / 200.0;
      const double rank = std::max(std::ceil(fraction * static_cast<double>(values.size())), 1.0);
      const double exact = values[static_cast<size_t>(rank) - 1];
      const double found = quantile_sketch::quantile(state, fraction).value();
      ASSERT_LE(std::abs(found - exact), std::abs(exact) * quantile_sketch::kRelativeError);
      ASSERT_EQ(quantile_sketch::quantile(merged, fraction), found);
      worst = std::max(worst, exact == 0 ? 0 : std::abs(found / exact - 1));
    }
  }
  std::cout << "worst relative error " << worst << '\n';
}

TEST(QuantileSketch, PlacesSpecialValuesAsPostgresDoes) {
  const std::string state =
      summarise({-Floats::quiet_NaN(), Floats::infinity(), Floats::max(), 127, -0.0,
                 -Floats::infinity(), -3, -Floats::infinity(), 0, Floats::quiet_NaN()});
  const auto at_rank = [&](int rank) {
    return quantile_sketch::quantile(state, (rank - 0.5) / 10).value();
  };
  EXPECT_EQ(at_rank(2), -Floats::infinity());
  EXPECT_EQ(at_rank(3), -3);
  EXPECT_EQ(at_rank(4), 0);
  EXPECT_EQ(at_rank(6), 127);
  EXPECT_NEAR(at_rank(7) / Floats::max(), 1, quantile_sketch::kRelativeError);
  EXPECT_EQ(at_rank(8), Floats::infinity());
  EXPECT_TRUE(std::isnan(at_rank(9)));
  EXPECT_EQ(quantile_sketch::quantile(summarise({0.1, 0.1, 0.1}), 0.5), 0.1);
  EXPECT_EQ(quantile_sketch::quantile("", 0.5), std::nullopt);
}

template <typename Read>
bool is_refused(Read read) {
  try {
    read();
    return false;
  } catch (const Error&) {
    return true;
  }
}

TEST(Sketches, DamagedStatesAreRefusedOrHarmless) {
  std::mt19937_64 random(3);
  const std::vector<std::string> states = {count_range(0, 5), count_range(0, 2000),
                                           summarise({1, 2, 3, 4, 5})};
  for (int trial = 0; trial < 3000; ++trial) {
    const size_t kind = trial % states.size();
    std::string damaged = states[kind];
    const bool cut = random() % 4 == 0;
    if (cut) {
      damaged.resize(1 + random() % (damaged.size() - 1));
    } else {
      damaged[random() % std::min<size_t>(damaged.size(), 100)] = static_cast<char>(random());
    }
    std::string own = states[kind == 2 ? 2 : random() % 2];
    const bool unread = is_refused([&] {
      kind == 2 ? (void)quantile_sketch::quantile(damaged, 0.5)
                : (void)distinct_sketch::estimate(damaged);
    });
    const bool unmerged = is_refused(
        [&] { update(own, kind == 2 ? quantile_sketch::merge : distinct_sketch::merge, damaged); });
    ASSERT_TRUE(unread || !cut);
    ASSERT_TRUE(unmerged || !unread);
  }
  EXPECT_THROW(distinct_sketch::estimate(states[2]), Error);
  EXPECT_THROW(quantile_sketch::quantile(states[1], 0.5), Error);
}

// The hash of the value alone, which must also be its hash in a vector of the shape.
uint64_t hash_in(const Shape& shape, const OlapValue& value) {
  Arena arena;
  uint64_t hash = 0;
  sketch_hashes(broadcast(value, shape, 1, arena), shape, 1, &hash);
  EXPECT_EQ(hash, sketch_hash(shape.type, value));
  return hash;
}

TEST(ValueHash, IsEqualForEqualValuesInAnyForm) {
  const Shape text{OLAP_NUMERIC, Form::kBytes};
  const Shape decimal{OLAP_NUMERIC, Form::kDecimal, 2};
  const Shape mixed{OLAP_NUMERIC, Form::kMixedDecimal, 3};
  const Shape floats{OLAP_FLOAT64, Form::kFloat};
  const uint64_t hash = hash_in(text, bytes_value("-10.5"));
  EXPECT_EQ(hash_in(text, bytes_value("-10.500000000000000000000000000")), hash);
  EXPECT_EQ(hash_in(decimal, word_value(decimal, -1050)), hash);
  EXPECT_EQ(hash_in(mixed, word_value(mixed, mixed_word(-10500, 1))), hash);
  EXPECT_EQ(hash_in(text, word_value(decimal, -1050)), hash);
  EXPECT_NE(hash_in(text, bytes_value("-105")), hash);
  EXPECT_NE(hash_in(text, bytes_value("-1.05")), hash);
  EXPECT_EQ(hash_in(decimal, word_value(decimal, 0)), hash_in(text, bytes_value("0")));
  EXPECT_EQ(hash_in(text, bytes_value("100000000000000000000.0")),
            hash_in(text, bytes_value("100000000000000000000")));
  EXPECT_NE(hash_in(text, bytes_value("NaN")), hash_in(text, bytes_value("Infinity")));
  EXPECT_EQ(hash_in(floats, word_value(floats, -1)), hash_in(floats, word_value(floats, 0)));
  EXPECT_EQ(hash_in({OLAP_INT16}, word_value({OLAP_INT16}, -3)), hash_of(-3));
  EXPECT_NE(hash_in({OLAP_TEXT, Form::kBytes}, bytes_value("1.0")),
            hash_in({OLAP_TEXT, Form::kBytes}, bytes_value("1.00")));
}

// The published first outputs of SplitMix64 and XXH3.
TEST(ValueHash, NeverChanges) {
  EXPECT_EQ(hash_of(0), 0xe220a8397b1dcdaf);
  EXPECT_EQ(sketch_hash(OLAP_TEXT, bytes_value("")), 0x2d06800538d394c2);
}

}  // namespace
}  // namespace olap
