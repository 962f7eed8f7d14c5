// A node of a running query. Several workers pull batches from it at once.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>

#include "engine/values/batch.h"

namespace olap {

// The worst first sort key that can still enter a top-N. The sort tightens it while it runs.
struct Threshold {
  Threshold(bool descending, bool nulls_first)
      : descending(descending),
        nulls_first(nulls_first),
        word(descending ? std::numeric_limits<int64_t>::min()
                        : std::numeric_limits<int64_t>::max()) {}

  const bool descending;
  const bool nulls_first;
  // Rows whose word is beyond this one, in the column's shape, are not needed; equal ones are.
  std::atomic<int64_t> word;
  std::atomic<bool> nulls_needed{true};
};

class Operator {
 public:
  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  // Known from construction.
  [[nodiscard]] virtual std::span<const Shape> shapes() const = 0;
  // It yields no more rows than this; may be kUnknownCount.
  [[nodiscard]] virtual uint64_t max_rows() const = 0;

  // Before open(): leave to drop the rows that the threshold rules out.
  virtual void offer_threshold(int /*column*/, const std::shared_ptr<const Threshold>& /*bound*/) {}

  // Does all that must precede the first batch. Called once, outside run_parallel. Returns how
  // many workers are worth using, from 1 to the settings' max_threads; 1 if the order matters.
  virtual int open() = 0;

  // This worker's next batch, which is not empty; nullptr when no rows are left for it. Each of
  // the workers must go on until then, or rows are missed. Calls checkpoint().
  virtual Batch* next(int worker) = 0;
};

}  // namespace olap
