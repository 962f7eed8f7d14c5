// A star-tree's measures while it is built: they are the states of grouping's own accumulators.
#pragma once

#include <vector>

#include "engine/cube/dimensions.h"
#include "engine/group/state_builder.h"

namespace olap {

struct EncodedMeasure {
  StoredMeasure stored;
  Part part;
};

class Measures {
 public:
  Measures(const SegmentColumns& segment, const OlapStarTree& tree);

  [[nodiscard]] const StateLayout& layout() const { return layout_; }
  // Adds each row to the state that its combination numbers.
  void add_rows(const Combinations& combinations, int64_t* states, Arena& blobs) const;
  [[nodiscard]] std::vector<EncodedMeasure> encode(const int64_t* states, uint32_t count) const;

 private:
  struct Entry {
    StoredMeasure stored;
    Shape shape;  // of the column
    Slot slot;
    uint32_t count_word;  // of the column's values
  };

  void add(const OlapMeasure& measure, const ExpressionPtr& argument, StateBuilder& states);
  // Empty if the measure need not be stored.
  [[nodiscard]] Part encode(const Entry& entry, const int64_t* states, uint32_t count) const;

  const SegmentColumns& segment_;
  Feed feed_{{}};
  StateLayout layout_;
  std::vector<Entry> entries_;
};

// The accumulator whose state a kind of measure holds.
Measure measure_of(StoredKind kind);

}  // namespace olap
