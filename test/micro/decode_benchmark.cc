// Decoding and fetching codes, from the processor's cache and from memory.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <random>
#include <vector>

#include "engine/segment/column.h"

namespace olap {
namespace {

// Copies of one column: more of them than the processor's cache holds stand for memory.
std::vector<Column> make_columns(int64_t width, int64_t run_rows, size_t rows, size_t copies) {
  std::mt19937_64 random(1);
  std::vector<uint64_t> codes;
  while (codes.size() < rows) {
    const size_t run = 1 + random() % (2 * run_rows - 1);
    codes.resize(std::min(rows, codes.size() + run), 1 + (random() >> (64 - width)));
  }
  const CodeBook book{.shape = {}, .max_code = uint64_t{1} << width, .base = -1};
  const Part part = encode_column(book, codes);
  std::vector<Column> columns;
  for (size_t copy = 0; copy < copies; ++copy) {
    Buffer buffer(part.bytes.size());
    std::ranges::copy(part.bytes, buffer.data());
    columns.emplace_back(make_part(std::move(buffer)));
  }
  return columns;
}

// The arguments are the width, the mean rows of a run, and whether to read from memory.
std::vector<Column> columns_for(const benchmark::State& state) {
  constexpr size_t kSegmentRows = size_t{1} << 21;
  constexpr size_t kMemoryBits = size_t{256} << 23;
  const int64_t width = state.range(0);
  return state.range(2) != 0
             ? make_columns(width, state.range(1), kSegmentRows, kMemoryBits / kSegmentRows / width)
             : make_columns(width, state.range(1), kPageRows, 1);
}

void count_values(benchmark::State& state, size_t per_iteration) {
  state.counters["per_value"] = {
      static_cast<double>(per_iteration),
      benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

template <typename Code>
void decode(benchmark::State& state) {
  const std::vector<Column> columns = columns_for(state);
  const Buffer out(kBatchRows * sizeof(Code));
  for (auto _ : state) {
    for (const Column& column : columns) {
      for (uint32_t row = 0; row < column.row_count(); row += kBatchRows) {
        column.decode(row, kBatchRows, out.as<Code>());
        benchmark::ClobberMemory();
      }
    }
  }
  count_values(state, columns.size() * columns[0].row_count());
}

void fetch(benchmark::State& state) {
  const std::vector<Column> columns = columns_for(state);
  std::mt19937 random(1);
  std::vector<uint32_t> rows(kBatchRows);
  std::ranges::generate(rows, [&] { return random() % columns[0].row_count(); });
  std::ranges::sort(rows);
  std::vector<uint64_t> out(rows.size());
  for (auto _ : state) {
    for (const Column& column : columns) {
      column.fetch(rows, out.data());
      benchmark::ClobberMemory();
    }
  }
  count_values(state, columns.size() * rows.size());
}

const std::vector<std::string> kArguments{"width", "run", "memory"};

BENCHMARK(decode<uint32_t>)
    ->ArgNames(kArguments)
    ->ArgsProduct({{5, 17, 27}, {1}, {0, 1}})
    ->Args({17, 20, 0});
BENCHMARK(decode<uint64_t>)->ArgNames(kArguments)->ArgsProduct({{20, 63}, {1}, {0, 1}});
BENCHMARK(fetch)->ArgNames(kArguments)->ArgsProduct({{17, 63}, {1}, {0, 1}})->Args({17, 20, 0});

}  // namespace
}  // namespace olap
