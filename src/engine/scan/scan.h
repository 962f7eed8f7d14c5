// The operator that reads a table's segments and yields the rows that pass its filters.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "engine/abi/query.h"
#include "engine/scan/counters.h"
#include "engine/scan/predicate.h"
#include "engine/values/operator.h"

namespace olap {

// Made, used and destroyed inside a job, or outside any. With one worker, and no threshold, it
// yields the rows in stored order.
class Scan final : public Operator {
 public:
  // Prunes by the segments' summaries, and reads nothing else. `plan` must outlive the scan.
  explicit Scan(const OlapScan& plan);
  ~Scan() override;

  [[nodiscard]] std::span<const Shape> shapes() const override;
  [[nodiscard]] uint64_t max_rows() const override;
  void offer_threshold(int column, const std::shared_ptr<const Threshold>& bound) override;
  int open() override;
  Batch* next(int worker) override;

  // These three are for whoever answers for some segments by other means, before open().
  [[nodiscard]] const Translation& translation() const;
  [[nodiscard]] std::span<const OlapSegment* const> segments() const;
  // `answered` lies beside segments(), and is not 0 for those that are not to be scanned.
  void leave_out(std::span<const uint8_t> answered, const ScanCounters& work);

  // Adds the counters of scanning so far, while no worker runs. The names in `indexes_used` belong
  // to this scan, and are valid until the next call.
  void add_stats(OlapQueryStats& stats);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace olap
