// Operators above a source whose workers each yield what the test tells them to.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <numeric>
#include <vector>

#include "engine/group/group.h"
#include "engine/query/result_stream.h"
#include "unit/support/memory_store.h"

namespace olap::test {
namespace {

constexpr int kWorkers = 2;

// One column of numbers that are too far apart for an array.
class Source final : public Operator {
 public:
  // Gives the numbers of a worker's next batch; none at its end.
  using Deal = std::function<std::vector<int64_t>(int worker)>;

  explicit Source(Deal deal) : deal_(std::move(deal)) {}

  [[nodiscard]] std::span<const Shape> shapes() const override { return {&shape_, 1}; }
  [[nodiscard]] uint64_t max_rows() const override { return kUnknownCount; }
  int open() override { return kWorkers; }

  Batch* next(int worker) override {
    const std::vector<int64_t> numbers = deal_(worker);
    if (numbers.empty()) {
      return nullptr;
    }
    Arena& arena = arenas_[worker];
    arena.reset();
    auto* words = arena.allocate<int64_t>(numbers.size());
    std::ranges::copy(numbers, words);
    return &arena.create<VectorBatch>(shapes(), &arena.create<Vector>(Vector{words}),
                                      static_cast<uint32_t>(numbers.size()), arena);
  }

 private:
  Deal deal_;
  Shape shape_{.nullable = false};
  std::array<Arena, kWorkers> arenas_;
};

// The first column of the result.
std::vector<int64_t> result_of(const std::function<void()>& query) {
  std::vector<int64_t> numbers;
  MemoryStore().run(make_job(query), [&](const OlapRequest& request) {
    const auto* rows = static_cast<const OlapRows*>(request.body);
    for (size_t row = 0; request.kind == OLAP_REQUEST_ROWS && row < rows->row_count; ++row) {
      numbers.push_back(rows->values[row * rows->column_count].integer);
    }
  });
  return numbers;
}

TEST(WorkersTest, GroupsThatFitEachTableButNotOneAreAllKept) {
  constexpr int64_t kBatchesOfAWorker = 5;
  configure({.max_threads = kWorkers, .query_memory = 1 << 20, .cache_directory = ""});
  OlapExpr column{};
  column.kind = OLAP_EXPR_INPUT;
  column.type = OLAP_INT64;
  const OlapExpr* key = &column;
  const uint64_t set = 1;
  const OlapGrouping grouping{{&key, 1}, nullptr, 0, &set, 1};

  std::array<int64_t, kWorkers> dealt{};
  const auto own_numbers = [&](int worker) {
    std::vector<int64_t> numbers(dealt[worker] < kBatchesOfAWorker ? kBatchRows : 0);
    std::iota(numbers.begin(), numbers.end(),
              (worker * kBatchesOfAWorker + dealt[worker]++) * kBatchRows);
    return numbers;
  };
  std::vector<int64_t> groups = result_of([&] {
    stream_result(*make_group(std::make_unique<Source>(own_numbers), grouping), {0, -1}, true);
  });

  std::vector<int64_t> all(kWorkers * kBatchesOfAWorker * kBatchRows);
  std::iota(all.begin(), all.end(), 0);
  std::ranges::sort(groups);
  EXPECT_TRUE(groups == all);
}

TEST(WorkersTest, AFullLimitStopsTheWorkersThatStillSearch) {
  configure({.max_threads = kWorkers, .cache_directory = ""});
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  std::atomic<bool> searching = false;
  std::atomic<bool> searched_to_the_end = false;
  Source source([&](int worker) {
    if (worker == 1) {
      searching = true;
    }
    while ((worker == 1 || !searching) && std::chrono::steady_clock::now() < give_up) {
      checkpoint();
    }
    if (worker == 1) {
      searched_to_the_end = true;
    }
    return worker == 0 ? std::vector<int64_t>{1, 2, 3, 4} : std::vector<int64_t>{};
  });

  EXPECT_EQ(result_of([&] { stream_result(source, {1, 2}, true); }), (std::vector<int64_t>{2, 3}));
  EXPECT_TRUE(searching);
  EXPECT_FALSE(searched_to_the_end);
}

}  // namespace
}  // namespace olap::test
