#include <benchmark/benchmark.h>

#include <array>
#include <random>
#include <vector>

#include "engine/sort/sort.h"

namespace olap {
namespace {

using Columns = std::array<std::vector<int64_t>, 3>;

// Groups as a grouping yields them: a count that is mostly 1, and two keys.
Columns make_groups(size_t rows) {
  std::mt19937_64 random(1);
  Columns columns;
  for (size_t row = 0; row < rows; ++row) {
    columns[0].push_back(row == rows / 2 ? 2 : 1);
    columns[1].push_back(static_cast<int64_t>(random() % 1'000'000));
    columns[2].push_back(static_cast<int64_t>(random() % 20'000));
  }
  for (std::vector<int64_t>& column : columns) {
    column.resize(rows + kSimdPadding);
  }
  return columns;
}

class Groups final : public Operator {
 public:
  Groups(const Columns& columns, size_t rows) : columns_(columns), rows_(rows) {}

  [[nodiscard]] std::span<const Shape> shapes() const override { return shapes_; }
  [[nodiscard]] uint64_t max_rows() const override { return kUnknownCount; }
  int open() override { return 1; }
  Batch* next(int /*worker*/) override {
    const auto size = static_cast<uint32_t>(std::min<size_t>(kBatchRows, rows_ - done_));
    if (size == 0) {
      return nullptr;
    }
    arena_.reset();
    for (size_t column = 0; column < vectors_.size(); ++column) {
      vectors_[column] = {&columns_[column][done_]};
    }
    done_ += size;
    return &arena_.create<VectorBatch>(shapes_, vectors_.data(), size, arena_);
  }

 private:
  const Columns& columns_;
  size_t rows_;
  size_t done_ = 0;
  std::array<Shape, 3> shapes_{};
  std::array<Vector, 3> vectors_{};
  Arena arena_;
};

// The arguments are the rows and the bound.
void sort_groups(benchmark::State& state) {
  const Columns columns = make_groups(state.range(0));
  const std::array<OlapSortKey, 3> keys{
      {{0, true, true, nullptr}, {1, false, false, nullptr}, {2, false, false, nullptr}}};
  for ([[maybe_unused]] auto iteration : state) {
    const auto sort = make_sort(std::make_unique<Groups>(columns, state.range(0)),
                                {keys.data(), keys.size(), state.range(1)});
    sort->open();
    while (const Batch* batch = sort->next(0)) {
      benchmark::DoNotOptimize(batch);
    }
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}

BENCHMARK(sort_groups)
    ->Args({20, -1})
    ->Args({20, 10})
    ->Args({1000, 20})
    ->Args({2'000'000, 10})
    ->Args({2'000'000, 100'000})
    ->Args({2'000'000, -1});

}  // namespace
}  // namespace olap
