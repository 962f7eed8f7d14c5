// Cuts a range of time into the grains of an OlapGrain, and numbers them in order from 1.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/abi/expression.h"
#include "engine/expr/rows.h"

namespace olap {

class Grains {
 public:
  // For the part of `times` that lies between the grain's own bounds. Asks the shim for its zones.
  Grains(const OlapGrain& grain, WordRange times);

  [[nodiscard]] WordRange range() const { return range_; }
  [[nodiscard]] int64_t count() const { return count_; }
  // True if no zone's offset changes in or near the range.
  [[nodiscard]] bool is_even() const { return periods_.size() == 1; }

  // Arbitrary for a time outside the range. `bounds` holds the times that matter.
  [[nodiscard]] const int64_t* numbers(const int64_t* times, WordRange bounds, Rows rows) const;
  // The first time of each grain.
  [[nodiscard]] const int64_t* starts(const int64_t* numbers, Rows rows) const;
  [[nodiscard]] int64_t start(int64_t number) const;
  [[nodiscard]] int64_t number(int64_t time) const;

 private:
  // A time's number is (time + adjustment) / width_.
  struct Period {
    int64_t start;
    int64_t first_number;
    int64_t adjustment;
  };

  void add_period(int64_t start, int64_t phase);
  [[nodiscard]] const Period* period_of(int64_t time) const;

  WordRange range_;
  int64_t width_;
  int64_t count_ = 0;
  std::vector<Period> periods_;
};

}  // namespace olap
