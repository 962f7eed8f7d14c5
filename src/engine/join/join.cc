#include "engine/join/join.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "engine/join/spilled_join.h"

namespace olap {
namespace {

// A join whose side is in one table: the input streams through it.
class TableJoin final : public Join {
 public:
  TableJoin(std::unique_ptr<Operator> input, const OlapJoin& plan, std::unique_ptr<Side> side)
      : Join(std::move(input), plan, std::move(side)),
        matches_(setup(), table()),
        workers_(settings().max_threads) {}

  void offer_threshold(int column, const std::shared_ptr<const Threshold>& bound) override {
    if (column < std::ssize(setup().input_shapes) && !setup().yields.tracks_side()) {
      input().offer_threshold(column, bound);
    }
  }

  int open() override { return input().open(); }

  Batch* next(int number) override {
    Worker& worker = workers_[number];
    if (worker.stage == Stage::kNew) {
      const std::lock_guard lock(mutex_);
      worker.stage = Stage::kInput;
    }
    while (worker.stage == Stage::kInput) {
      if (Batch* joined = probe_of(number).next()) {
        return joined;
      }
      if (Batch* batch = input().next(number)) {
        probe_of(number).start(*batch);
      } else {
        end_input(worker);
      }
    }
    return worker.stage == Stage::kSide ? matches_.next() : nullptr;
  }

  [[nodiscard]] bool takes_records() const override {
    return !setup().yields.side_once && Probe::keeps_base(setup(), table());
  }

  void join_records(int worker, Batch& records, const std::function<void(Batch&)>& take) override {
    Probe& probe = probe_of(worker);
    probe.start(records);
    while (Batch* joined = probe.next()) {
      take(*joined);
    }
  }

 private:
  enum class Stage : uint8_t { kNew, kInput, kSide, kDone };

  struct alignas(kCacheLineBytes) Worker {
    std::optional<Probe> probe;
    Stage stage = Stage::kNew;
  };

  [[nodiscard]] const SideTable& table() const { return *setup().side.table(); }

  Probe& probe_of(int worker) {
    std::optional<Probe>& probe = workers_[worker].probe;
    return probe ? *probe : probe.emplace(setup(), table(), matches_);
  }

  // Workers may not wait for each other, so the last to finish yields the side's rows. An operator
  // keeps rows only for worker 0 and for workers that have asked, so one that is new will get none.
  void end_input(Worker& worker) {
    const std::lock_guard lock(mutex_);
    worker.stage = Stage::kDone;
    const bool is_last =
        workers_[0].stage == Stage::kDone && std::ranges::all_of(workers_, [](const Worker& other) {
          return other.stage == Stage::kNew || other.stage == Stage::kDone;
        });
    worker.stage = is_last ? Stage::kSide : Stage::kDone;
  }

  SideMatches matches_;
  std::vector<Worker> workers_;
  std::mutex mutex_;  // for changing a stage, and for reading another worker's
};

}  // namespace

Join::Join(std::unique_ptr<Operator> input, const OlapJoin& plan, std::unique_ptr<Side> side)
    : side_(std::move(side)), input_(std::move(input)), setup_(plan, input_->shapes(), *side_) {}

uint64_t Join::max_rows() const {
  const uint64_t repeats =
      side_->table() != nullptr ? side_->table()->most_repeats() : side_->row_count();
  const bool multiplies = setup_.yields.pairs && !setup_.yields.input_once;
  const Int128 rows = (Int128{input_->max_rows()} * (multiplies ? repeats : 1)) +
                      (setup_.yields.unmatched_side ? side_->row_count() : 0);
  return static_cast<uint64_t>(std::min<Int128>(rows, kUnknownCount));
}

std::unique_ptr<Join> make_join(std::unique_ptr<Operator> input, const OlapJoin& plan,
                                std::unique_ptr<Side> side) {
  if (side->table() == nullptr) {
    return make_spilled_join(std::move(input), plan, std::move(side));
  }
  return std::make_unique<TableJoin>(std::move(input), plan, std::move(side));
}

}  // namespace olap
