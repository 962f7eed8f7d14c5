// One set of keys with all its aggregates, from input batches to result batches.
//
// A DISTINCT aggregate has a grouping of its own below this one, by the keys and its argument,
// whose groups are then the aggregate's rows. So it spills and runs in parallel as any grouping
// does.
#pragma once

#include <forward_list>
#include <memory>
#include <span>
#include <vector>

#include "engine/group/aggregates.h"
#include "engine/group/aggregation.h"
#include "engine/group/preaggregation.h"

namespace olap {

struct CompiledAggregate {
  const OlapAggregate* plan;
  ExpressionPtr filter;  // equal expressions are one object
  ExpressionPtr argument;
};

class GroupingSet {
 public:
  GroupingSet(std::vector<ExpressionPtr> keys, std::span<const CompiledAggregate> aggregates,
              uint64_t max_rows, AggregationResources& resources,
              Preaggregation* records = nullptr);
  ~GroupingSet();

  // The result's columns: the keys, then the aggregates.
  [[nodiscard]] std::span<const Shape> shapes() const { return shapes_; }

  void add(int worker, Batch& batch) { add(worker, feed_, batch); }
  // For a batch of the preaggregation.
  void add_records(int worker, Batch& batch) { add(worker, *record_feed_, batch); }
  // See Aggregation::finish.
  int finish();
  // A batch in the arena, or nullptr at the end.
  Batch* next(int worker, Arena& arena);

 private:
  struct Distinct;
  class ResultBatch;

  void add(int worker, const Feed& feed, Batch& batch);
  ExpressionPtr input(size_t column, std::span<const Shape> shapes);
  AggregateInput distinct_input(const CompiledAggregate& aggregate, uint64_t max_rows,
                                AggregationResources& resources);
  [[nodiscard]] Vector read(int column, const States& records, Arena& arena) const;

  std::forward_list<OlapExpr> inputs_;
  std::vector<Shape> key_shapes_;
  Feed feed_;
  std::optional<Feed> record_feed_;
  Feed key_feed_{std::vector<ExpressionPtr>()};
  std::vector<std::unique_ptr<Distinct>> distincts_;
  bool feeds_directly_ = true;
  std::vector<AggregateResult> results_;  // without a reader for a key that keeps its value
  std::vector<Shape> shapes_;
  std::optional<Aggregation> aggregation_;
};

}  // namespace olap
