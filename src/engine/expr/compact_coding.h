// Gives one number to all numbers of a larger coding that have the same value.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>

#include "engine/expr/sweep.h"
#include "engine/expr/tuple_set.h"
#include "engine/expr/value_table.h"

namespace olap {

class CompactCoding final : public Coding {
 public:
  // Decoding the numbers of `large` must not fail.
  explicit CompactCoding(const ComputedCoding& large);

  // Before any other use, by each thread. False if the values are too many to be worth it.
  bool prepare();

  [[nodiscard]] uint32_t size() const override { return std::max(values_.size(), 1U); }
  [[nodiscard]] bool is_universal() const override { return large_->is_universal(); }
  const uint32_t* encode(Batch& batch) const override;
  Vector decode(std::span<const uint32_t> numbers, Arena& arena) const override;

 private:
  void add(std::span<const uint32_t> run, Arena& arena);

  const ComputedCoding* large_;
  Sweep sweep_;
  Buffer numbers_;  // a uint16_t for each number of the large coding
  std::mutex mutex_;
  TupleSet values_{1};
  std::atomic<bool> is_abandoned_{false};
};

}  // namespace olap
