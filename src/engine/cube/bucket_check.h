// Whether a query can tell apart the values within a bucket, from the bucket's two ends.
#pragma once

#include <span>
#include <vector>

#include "engine/expr/expression.h"
#include "engine/expr/grains.h"

namespace olap {

// Collects all that a query does with one column of integers, dates or times. Thread-safe after.
class BucketCheck {
 public:
  BucketCheck(std::span<const Shape> shapes, int column) : shapes_(shapes), column_(column) {}

  // `parent` has the column as an argument; nullptr if the column is a whole key or filter.
  void add_use(const OlapExpr* parent);
  // Once, after the last use and outside run_parallel.
  void prepare();

  // True if each use has one value within each bucket. Those have the book's codes from 1, whose
  // words are their least, and `greatest` beside them.
  [[nodiscard]] bool passes(const CodeBook& book, std::span<const int64_t> greatest,
                            Arena& arena) const;

 private:
  struct TimeCall {
    Grains grains;
    ExpressionPtr expression;  // if it may be tried on times that no row has
  };

  void add_cuts(OlapComparison comparison, const OlapValue& constant);
  [[nodiscard]] bool is_constant(const TimeCall& call, WordRange bucket, Arena& arena) const;

  std::span<const Shape> shapes_;
  int column_;
  bool reads_values_ = false;  // some use is not understood
  std::vector<int64_t> cuts_;  // a comparison may change between each word and the one before it
  std::vector<const OlapExpr*> time_uses_;
  std::vector<TimeCall> time_calls_;
};

}  // namespace olap
