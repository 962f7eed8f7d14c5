// One set of keys with all its aggregates, from input batches to result batches.
//
// A DISTINCT aggregate has a grouping of its own below this one, by the keys and its argument,
// whose groups are then the aggregate's rows. So it spills and runs in parallel as any grouping
// does.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "engine/group/aggregates.h"
#include "engine/group/aggregation.h"

namespace olap {

struct CompiledAggregate {
  const OlapAggregate* plan;
  ExpressionPtr filter;  // equal expressions are one object
  ExpressionPtr argument;
};

class GroupingSet {
 public:
  GroupingSet(std::vector<ExpressionPtr> keys, std::span<const CompiledAggregate> aggregates,
              uint64_t max_rows, AggregationResources& resources);
  ~GroupingSet();

  // The result's columns: the keys, then the aggregates.
  [[nodiscard]] std::span<const Shape> shapes() const { return shapes_; }

  void add(int worker, Batch& batch);
  // See Aggregation::finish.
  int finish();
  // A batch in the arena, or nullptr at the end.
  Batch* next(int worker, Arena& arena);

 private:
  struct Distinct;
  class ResultBatch;

  AggregateInput distinct_input(const CompiledAggregate& aggregate, uint64_t max_rows,
                                AggregationResources& resources);
  [[nodiscard]] Vector read(int column, const States& records, Arena& arena) const;

  Feed feed_;
  std::vector<std::unique_ptr<Distinct>> distincts_;
  bool feeds_directly_ = true;
  std::vector<AggregateResult> results_;  // without a reader for a key that keeps its value
  std::vector<Shape> shapes_;
  std::optional<Aggregation> aggregation_;
};

}  // namespace olap
