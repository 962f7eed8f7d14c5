#include "engine/query/sample.h"

#include <algorithm>
#include <utility>

namespace olap {
namespace {

class Sample final : public Operator {
 public:
  Sample(std::unique_ptr<Operator> input, OlapSample sample)
      : input_(std::move(input)), remaining_(sample.positions, sample.count) {}

  [[nodiscard]] std::span<const Shape> shapes() const override { return input_->shapes(); }
  [[nodiscard]] uint64_t max_rows() const override { return input_->max_rows(); }

  // Positions need one order of the rows, and so one worker.
  int open() override {
    input_->open();
    return 1;
  }

  Batch* next(int worker) override {
    while (Batch* rows = remaining_.empty() ? nullptr : input_->next(worker)) {
      const int64_t first = std::exchange(passed_, passed_ + rows->size());
      const size_t count = std::ranges::lower_bound(remaining_, passed_) - remaining_.begin();
      if (count == 0) {
        continue;
      }
      auto* picked = rows->arena().allocate<uint16_t>(count);
      for (size_t i = 0; i < count; ++i) {
        picked[i] = static_cast<uint16_t>(remaining_[i] - first);
      }
      remaining_ = remaining_.subspan(count);
      return &rows->subset({picked, count});
    }
    return nullptr;
  }

 private:
  std::unique_ptr<Operator> input_;
  std::span<const int64_t> remaining_;
  int64_t passed_ = 0;
};

}  // namespace

std::unique_ptr<Operator> make_sample(std::unique_ptr<Operator> input, OlapSample sample) {
  return std::make_unique<Sample>(std::move(input), sample);
}

}  // namespace olap
