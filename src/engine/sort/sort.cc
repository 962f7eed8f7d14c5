#include "engine/sort/sort.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "engine/sort/collector.h"
#include "engine/sort/merger.h"

namespace olap {
namespace {

uint64_t effective_bound(const Operator& input, int64_t bound) {
  const bool binds = bound >= 0 && static_cast<uint64_t>(bound) < input.max_rows();
  return binds ? bound : kUnknownCount;
}

class Sort final : public Operator {
 public:
  Sort(std::unique_ptr<Operator> input, const OlapSort& sort)
      : input_(std::move(input)),
        format_(input_->shapes(), std::span(sort.keys, sort.key_count)),
        bound_(effective_bound(*input_, sort.bound)) {}

  [[nodiscard]] std::span<const Shape> shapes() const override { return input_->shapes(); }
  [[nodiscard]] uint64_t max_rows() const override { return std::min(bound_, input_->max_rows()); }

  int open() override {
    if (bound_ > 0) {
      offer_threshold_to_input();
      collect(input_->open());
    }
    start_merge();
    return 1;
  }

  Batch* next(int /*worker*/) override {
    // Long rows make short batches.
    constexpr size_t kBatchBytes = size_t{256} << 10;
    checkpoint();
    arena_.reset();
    const char** rows = arena_.allocate<const char*>(kBatchRows);
    uint32_t count = 0;
    for (size_t bytes = 0; count < kBatchRows && bytes < kBatchBytes; ++count) {
      const char* row = merger_->next();
      if (row == nullptr) {
        break;
      }
      bytes += RowFormat::size_of(row);
      rows[count] = spilled_ ? arena_.copy(RowFormat::bytes_of(row)).data() : row;
    }
    if (count == 0) {
      return nullptr;
    }
    return &arena_.create<VectorBatch>(shapes(), format_.read({rows, count}, arena_), count,
                                       arena_);
  }

 private:
  void offer_threshold_to_input() {
    if (bound_ != kUnknownCount && !format_.keys().empty() && format_.keys().front().has_words()) {
      const SortKey& key = format_.keys().front();
      threshold_ = std::make_shared<Threshold>(key.descending(), key.nulls_first());
      input_->offer_threshold(key.column(), threshold_);
    }
  }

  void collect(int workers) {
    team_.workers = workers;
    collectors_.reserve(workers);
    for (int worker = 0; worker < workers; ++worker) {
      collectors_.emplace_back(format_, bound_, threshold_.get(), team_);
    }
    run_parallel(workers, [this](int worker) {
      while (Batch* batch = input_->next(worker)) {
        collectors_[worker].add(*batch);
      }
      collectors_[worker].finish();
    });
  }

  void start_merge() {
    std::vector<Run> runs;
    std::vector<Run> in_files;
    for (RunCollector& collector : collectors_) {
      for (Run& run : collector.runs()) {
        (run.file != nullptr ? in_files : runs).push_back(std::move(run));
      }
    }
    spilled_ = !in_files.empty();
    if (spilled_) {
      reduce_runs(format_, in_files, bound_, current_budget()->limit() / kLeastMemoryShare);
      std::ranges::move(in_files, std::back_inserter(runs));
    }
    merger_ = std::make_unique<Merger>(format_, std::move(runs), bound_);
  }

  std::unique_ptr<Operator> input_;
  RowFormat format_;
  uint64_t bound_;
  std::shared_ptr<Threshold> threshold_;
  CollectorTeam team_;
  std::vector<RunCollector> collectors_;
  std::unique_ptr<Merger> merger_;
  bool spilled_ = false;
  Arena arena_;
};

}  // namespace

std::unique_ptr<Operator> make_sort(std::unique_ptr<Operator> input, const OlapSort& sort) {
  return std::make_unique<Sort>(std::move(input), sort);
}

}  // namespace olap
