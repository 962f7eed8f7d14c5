// What a query asks of a star-tree's dimensions: which columns it reads, and how it filters them.
#pragma once

#include <span>
#include <vector>

#include "engine/cube/bucket_check.h"
#include "engine/scan/predicate.h"

namespace olap {

// A filter that reads one column, and that may be tried on that dimension's values.
struct ValueFilter {
  ExpressionPtr expression;
  bool in_set;  // the column's set stands for it, wherever that has codes
};

// A column that must be a dimension.
struct ColumnDemand {
  int column;
  BucketCheck buckets;
  // Keys, aggregates or record filters read it, so that a record must have its value.
  bool per_record = false;
  const ValueSet* set = nullptr;  // holds the value of every row that passes the filters
  std::vector<ValueFilter> filters{};

  // If so, a segment all of whose rows are in the set needs no such dimension.
  [[nodiscard]] bool only_needs_set() const;
};

// The column that an aggregate's stored measure would be of, or -1 if its argument is no column.
int measured_column(const OlapAggregate& aggregate);

// Made inside a job, outside run_parallel. Borrows all its arguments.
class Demands {
 public:
  // `tree_columns` has the column_bit of every dimension of every tree that may be used.
  Demands(const OlapScan& scan, const Translation& translation, std::span<const Shape> shapes,
          const OlapGrouping& grouping, uint64_t tree_columns);

  [[nodiscard]] std::span<const Shape> shapes() const { return shapes_; }
  [[nodiscard]] std::span<const ColumnDemand> columns() const { return columns_; }
  // What records must pass, in this order, after the filters of their dimensions.
  [[nodiscard]] std::span<const ExpressionPtr> record_filters() const { return record_filters_; }
  // True if the query reads the column only within the expression with this fingerprint.
  [[nodiscard]] bool matches(int column, uint64_t fingerprint) const;

 private:
  ColumnDemand& demand(int column);
  // Adds the expression's columns to `found`.
  void add_uses(const OlapExpr& expr, const OlapExpr* parent, std::vector<int>& found);
  void add_per_record(const OlapExpr* expr);
  void add_filters(const Translation& translation);
  void add_sets(const Predicate& predicate);

  const OlapScan& scan_;
  std::span<const Shape> shapes_;
  std::vector<ColumnDemand> columns_;
  std::vector<ExpressionPtr> record_filters_;
};

}  // namespace olap
