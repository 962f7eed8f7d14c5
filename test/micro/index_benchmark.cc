// The time and the bytes a row that it takes to index a column of a full segment.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/index/build.h"

namespace olap {
namespace {

constexpr size_t kRows = size_t{1} << 21;

// The greater the skew, the more rows have the lowest values.
void build(benchmark::State& state, OlapIndexKind kind, double values, double skew) {
  std::mt19937_64 random(1);
  std::vector<uint64_t> codes(kRows);
  std::ranges::generate(codes, [&] {
    const double unit = std::uniform_real_distribution()(random);
    return 1 + static_cast<uint64_t>(values * std::pow(unit, skew));
  });
  const CodeBook book{.shape = {}, .max_code = static_cast<uint64_t>(values) + 1};
  for ([[maybe_unused]] const auto round : state) {
    const size_t bytes = build_indexes(codes, book, kind).front().bytes.size();
    state.counters["bytes_per_row"] = static_cast<double>(bytes) / kRows;
  }
}

BENCHMARK_CAPTURE(build, inverted_8, OLAP_INDEX_INVERTED, 8, 12);
BENCHMARK_CAPTURE(build, inverted_12, OLAP_INDEX_INVERTED, 12, 3);
BENCHMARK_CAPTURE(build, inverted_200, OLAP_INDEX_INVERTED, 200, 4);
BENCHMARK_CAPTURE(build, inverted_20000, OLAP_INDEX_INVERTED, 20000, 2);
BENCHMARK_CAPTURE(build, inverted_unique, OLAP_INDEX_INVERTED, 1e18, 1);
BENCHMARK_CAPTURE(build, range_8000, OLAP_INDEX_RANGE, 8000, 8);
BENCHMARK_CAPTURE(build, range_unique, OLAP_INDEX_RANGE, 1e18, 1);
BENCHMARK_CAPTURE(build, bloom_unique, OLAP_INDEX_BLOOM, 1e18, 1);

}  // namespace
}  // namespace olap
