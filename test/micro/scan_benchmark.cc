// The scan on one thread: lookups through each index, filters on codes, and pruning.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <filesystem>
#include <random>

#include "engine/scan/scan.h"
#include "unit/scan/filters.h"
#include "unit/support/memory_store.h"

namespace olap::test {
namespace {

enum EventColumn {
  kTime,
  kAccount,
  kKey,
  kProduct,
  kCountry,
  kStatus,
  kLatency,
  kClicks,
  kScore,
  kAmount
};

constexpr int kSegments = 10;
constexpr int kSegmentRows = 1 << 20;

struct Events {
  Events() {
    std::string path = std::filesystem::temp_directory_path() / "scan_benchmark_XXXXXX";
    cache = mkdtemp(path.data());
    configure({.max_threads = 2, .cache_directory = cache, .cache_size = int64_t{1} << 30});
    for (int column = 0; column <= kAmount; ++column) {
      table.add_column(OLAP_INT64);
    }
    table.sort_by = {kAccount, kTime};
    table.columns[kKey].indexes = OLAP_INDEX_BLOOM;
    table.columns[kLatency].indexes = OLAP_INDEX_RANGE;
    for (const int column : {kProduct, kCountry, kStatus}) {
      table.columns[column].indexes = OLAP_INDEX_INVERTED;
    }
    for (int segment = 0; segment < kSegments; ++segment) {
      store.write(table.get(), draw_rows(int64_t{segment} * kSegmentRows), true);
    }
  }
  ~Events() { std::filesystem::remove_all(cache); }

  static int64_t key_of(int64_t row) { return (row * 6364136223846793005) & INT64_MAX; }

  std::vector<OlapValue> draw_rows(int64_t first) {
    const auto skewed = [this](int values, int power) {
      const double unit = static_cast<double>(random() >> 11) * 0x1p-53;
      double product = values;
      while (power-- > 0) {
        product *= unit;
      }
      return static_cast<int64_t>(product);
    };
    std::vector<OlapValue> values;
    values.reserve(size_t{kSegmentRows} * table.columns.size());
    for (int64_t row = first; row < first + kSegmentRows; ++row) {
      for (const int64_t value : {row, skewed(100000, 2), key_of(row), skewed(20000, 2),
                                  skewed(200, 4), skewed(8, 12), skewed(100, 2) * skewed(100, 2),
                                  skewed(20, 4), skewed(100000000, 1), skewed(100000, 3)}) {
        values.push_back(integer_value(value));
      }
    }
    return values;
  }

  std::mt19937_64 random{1};
  std::string cache;
  TestTable table;
  MemoryStore store;
  Filters make{table};
};

Events& events() {
  static Events instance;
  return instance;
}

// Reads that column of the passing rows, if it is not -1.
void measure(benchmark::State& state, MemoryStore& store, TestTable& table,
             const std::vector<Filter>& filters, int column) {
  const std::vector<OlapSegment> segments = store.segments();
  const OlapScan plan{&table.get(),
                      segments.data(),
                      static_cast<int>(segments.size()),
                      {filters.data(), static_cast<int>(filters.size())},
                      true,
                      {},
                      false};
  const auto run = [&] {
    Scan scan(plan);
    scan.open();
    uint64_t rows = 0;
    while (Batch* batch = scan.next(0)) {
      rows += batch->size();
      benchmark::DoNotOptimize(column < 0 ? nullptr : batch->values(column).values);
    }
    return rows;
  };
  store.in_job([&] {
    state.counters["rows"] = static_cast<double>(run());
    for ([[maybe_unused]] const auto round : state) {
      run();
    }
  });
}

Filter is(int column, OlapComparison comparison, int64_t value) {
  return events().make.compare(column, comparison, integer_value(value));
}

void scan(benchmark::State& state, const std::vector<Filter>& filters, int column = kAmount) {
  measure(state, events().store, events().table, filters, column);
}

void prune(benchmark::State& state) {
  TestTable table{OLAP_INT64, OLAP_INT64};
  MemoryStore store;
  for (int64_t segment = 0; segment < state.range(0); ++segment) {
    store.write(table.get(), {integer_value(segment), integer_value(1)});
  }
  Filters make(table);
  measure(state, store, table, {make.equal(0, 7)}, 1);
}

BENCHMARK_CAPTURE(scan, sorted, {is(kAccount, OLAP_EQUAL, 10000)});
BENCHMARK_CAPTURE(scan, two_sort_keys,
                  {is(kAccount, OLAP_EQUAL, 777), is(kTime, OLAP_GREATER, 7000000)});
BENCHMARK_CAPTURE(scan, bloom, {is(kKey, OLAP_EQUAL, Events::key_of(1000))});
BENCHMARK_CAPTURE(scan, inverted, {is(kProduct, OLAP_EQUAL, 15000)});
BENCHMARK_CAPTURE(scan, two_inverted, {is(kCountry, OLAP_EQUAL, 150), is(kStatus, OLAP_EQUAL, 7)});
BENCHMARK_CAPTURE(scan, inverted_count, {is(kCountry, OLAP_EQUAL, 1)}, -1);
BENCHMARK_CAPTURE(scan, inverted_dense, {is(kCountry, OLAP_EQUAL, 1)});
BENCHMARK_CAPTURE(scan, range, {is(kLatency, OLAP_GREATER, 9700)});
BENCHMARK_CAPTURE(scan, range_wide, {is(kLatency, OLAP_GREATER, 7500)});
BENCHMARK_CAPTURE(scan, count_all, {}, -1);
BENCHMARK_CAPTURE(scan, read_all, {});
BENCHMARK_CAPTURE(scan, one_filter_count, {is(kScore, OLAP_LESS, 40000000)}, -1);
BENCHMARK_CAPTURE(scan, few_pass, {is(kScore, OLAP_LESS, 3000000)});
BENCHMARK_CAPTURE(scan, most_pass, {is(kClicks, OLAP_LESS, 18)});
BENCHMARK_CAPTURE(scan, two_filters,
                  {is(kClicks, OLAP_GREATER_EQUAL, 2), is(kClicks, OLAP_LESS_EQUAL, 9),
                   is(kScore, OLAP_LESS, 40000000)});
BENCHMARK(prune)->Arg(20)->Arg(2000);

}  // namespace
}  // namespace olap::test
