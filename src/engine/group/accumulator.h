// The mergeable pieces of aggregates: avg is a sum and a count, and shares them with others.
//
// A group's state is a row of words, in which each accumulator has its own. All zeroes is the state
// of no rows, so zeroed memory needs no other preparation.
#pragma once

#include <cstdint>
#include <memory>

#include "engine/values/batch.h"

namespace olap {

// The states of up to kBatchRows groups. A group may occur more than once.
struct States {
  int64_t* base = nullptr;
  const uint32_t* offsets = nullptr;  // in words
  uint32_t size = 0;
  Arena* blobs = nullptr;  // where their blobs grow

  [[nodiscard]] int64_t* operator[](uint32_t row) const { return base + offsets[row]; }
  // The same groups, from their word number `word` on.
  [[nodiscard]] States from_word(uint32_t word) const {
    return {base + word, offsets, size, blobs};
  }
  [[nodiscard]] States subset(Positions positions, Arena& arena) const;
};

// The offsets of states of `stride` words that lie next to each other.
const uint32_t* adjacent_offsets(uint32_t count, uint32_t stride, Arena& arena);

// kBatchRows offsets of 0: all rows belong to one group.
const uint32_t* single_group_offsets();

// The least or the greatest code of a column that has codes; 0 if all its rows are NULL.
uint32_t extreme_code(Batch& batch, int column, bool greatest);

// Immutable. The states that it is given start at its own first word.
class Accumulator {
 public:
  Accumulator() = default;
  Accumulator(const Accumulator&) = delete;
  Accumulator& operator=(const Accumulator&) = delete;
  virtual ~Accumulator() = default;

  [[nodiscard]] virtual uint32_t words() const { return 1; }
  // Either all of its words are blobs, or none is.
  [[nodiscard]] virtual bool holds_blobs() const { return false; }

  // Row i goes to group i. No value is NULL.
  virtual void add(const States& groups, const Vector& values, Arena& scratch) const = 0;
  virtual void merge(const States& into, const States& from) const = 0;

  // Adds a whole column to one group from its codes or its bounds, if that is possible.
  virtual bool add_column(const States& /*group*/, Batch& /*batch*/, int /*column*/) const {
    return false;
  }
};

using AccumulatorPtr = std::unique_ptr<const Accumulator>;

}  // namespace olap
