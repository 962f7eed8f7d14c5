// Building the filters of a scan.
#pragma once

#include <deque>
#include <utility>
#include <vector>

#include "engine/abi/expression.h"
#include "unit/support/test_table.h"

namespace olap::test {

using Filter = const OlapExpr*;

// Owns the expressions that it makes.
class Filters {
 public:
  explicit Filters(const TestTable& table) : table_(table) {}

  Filter column(int index) {
    OlapExpr& expr = make(OLAP_EXPR_INPUT, table_.columns[index].type, {});
    expr.index = index;
    return &expr;
  }

  Filter constant(OlapType type, OlapValue value) {
    OlapExpr& expr = make(OLAP_EXPR_CONSTANT, type, {});
    expr.value = value;
    return &expr;
  }

  Filter compare(Filter left, OlapComparison comparison, Filter right,
                 const OlapCollation* collation = nullptr) {
    OlapExpr& expr = make(OLAP_EXPR_COMPARE, OLAP_BOOL, {left, right});
    expr.comparison = comparison;
    expr.collation = collation;
    return &expr;
  }

  // The constant has the widest type of the column's family.
  Filter constant_for(int index, OlapValue value) {
    const OlapType type = table_.columns[index].type;
    const bool is_integer = type == OLAP_INT16 || type == OLAP_INT32;
    return constant(is_integer ? OLAP_INT64 : type == OLAP_FLOAT32 ? OLAP_FLOAT64 : type, value);
  }

  Filter compare(int index, OlapComparison comparison, OlapValue value) {
    return compare(column(index), comparison, constant_for(index, value));
  }

  Filter equal(int index, int64_t value) {
    return compare(index, OLAP_EQUAL, integer_value(value));
  }

  Filter in(int index, std::vector<OlapValue> values) {
    OlapExpr& expr = make(OLAP_EXPR_IN, OLAP_BOOL, {column(index)});
    expr.list_count = static_cast<int>(values.size());
    expr.list = lists_.emplace_back(std::move(values)).data();
    return &expr;
  }

  Filter apply(OlapExprKind kind, std::vector<Filter> args) {
    return &make(kind, OLAP_BOOL, std::move(args));
  }

 private:
  OlapExpr& make(OlapExprKind kind, OlapType type, std::vector<Filter> args) {
    OlapExpr& expr = exprs_.emplace_back();
    expr.kind = kind;
    expr.type = type;
    expr.arg_count = static_cast<int>(args.size());
    expr.args = args_.emplace_back(std::move(args)).data();
    return expr;
  }

  const TestTable& table_;
  std::deque<OlapExpr> exprs_;
  std::deque<std::vector<Filter>> args_;
  std::deque<std::vector<OlapValue>> lists_;
};

}  // namespace olap::test
