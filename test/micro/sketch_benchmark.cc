#include <benchmark/benchmark.h>

#include <random>
#include <vector>

#include "engine/sketch/sketch.h"

namespace olap {
namespace {

template <typename Value, typename Add>
void add_values(benchmark::State& state, const std::vector<Value>& values, Add add) {
  std::vector<char> sketch(size_t{1} << 20);
  size_t size = 0;
  for ([[maybe_unused]] auto iteration : state) {
    for (const Value value : values) {
      size = add(sketch.data(), size, sketch.size(), value);
    }
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(values));
}

constexpr size_t kValues = 100'000;

// The argument is the number of distinct values to draw from.
void add_to_distinct_sketch(benchmark::State& state) {
  std::mt19937_64 random(1);
  std::vector<uint64_t> distinct(state.range(0));
  std::ranges::generate(distinct, std::ref(random));
  std::vector<uint64_t> hashes(kValues);
  std::ranges::generate(hashes, [&] { return distinct[random() % distinct.size()]; });
  add_values(state, hashes, distinct_sketch::add);
}

void add_to_quantile_sketch(benchmark::State& state) {
  std::mt19937_64 random(1);
  std::vector<double> latencies(kValues);
  std::ranges::generate(latencies, [&] { return std::lognormal_distribution(5.0, 1.5)(random); });
  add_values(state, latencies, quantile_sketch::add);
}

BENCHMARK(add_to_distinct_sketch)->Arg(1000)->Arg(kValues);
BENCHMARK(add_to_quantile_sketch);

}  // namespace
}  // namespace olap
