#include <algorithm>
#include <utility>
#include <vector>

#include "engine/expr/comparison.h"
#include "engine/expr/derived.h"
#include "engine/expr/expression.h"
#include "engine/expr/functions.h"
#include "engine/expr/host_function.h"
#include "engine/expr/logic.h"
#include "engine/expr/time_call.h"
#include "engine/runtime/error.h"
#include "engine/runtime/job.h"

namespace olap {
namespace {

// A function of more columns than this is computed for each row.
constexpr size_t kMaxKeys = 4;

struct Compiled {
  NodePtr node;
  std::vector<int> columns;  // those that it reads, or more than kMaxKeys of them
};

NodePtr make_native(const FunctionCall& call) {
  const Shape& first = call.shape(0);
  switch (call.expr.function) {
    case OLAP_CAST:
      return make_cast(call);
    case OLAP_ADD_MICROSECONDS:
    case OLAP_EPOCH:
      return make_time_function(call);
    case OLAP_LIKE:
      return make_like(call);
    default:
      break;
  }
  if (first.type == OLAP_TEXT) {
    return make_text_function(call);
  }
  if (first.type == OLAP_DATE) {
    return make_time_function(call);
  }
  if (first.form == Form::kFloat) {
    return make_float_function(call);
  }
  NodePtr exact = make_exact_arithmetic(call);
  exact = exact != nullptr ? exact : make_exact_rounding(call);
  return exact != nullptr ? exact : make_numeric_function(call);
}

NodePtr make_host_call(const OlapExpr& expr, std::vector<NodePtr> arguments) {
  auto function = std::make_shared<HostFunction>(expr, arguments);
  // A single column gets its table higher up, for all that is computed from it alone.
  if (arguments.size() == 1 && !arguments[0]->as_input() &&
      RangeCoding::suits(arguments[0]->shape())) {
    const NodePtr key = make_input(0, arguments[0]->shape());
    return derive_from_key(make_call(std::move(function), {key}), arguments[0]);
  }
  return make_call(std::move(function), std::move(arguments));
}

NodePtr make_node(const OlapExpr& expr, std::vector<NodePtr> arguments) {
  switch (expr.kind) {
    case OLAP_EXPR_CONSTANT:
      return make_constant(expr.type, expr.value);
    case OLAP_EXPR_AND:
      return make_and(std::move(arguments));
    case OLAP_EXPR_OR:
      return make_or(std::move(arguments));
    case OLAP_EXPR_NOT:
      return make_not(arguments[0]);
    case OLAP_EXPR_IS_NULL:
      return make_is_null(arguments[0]);
    case OLAP_EXPR_COMPARE:
      return make_comparison(expr.comparison, arguments[0], arguments[1], expr.collation);
    case OLAP_EXPR_IN:
      return make_in(arguments[0], std::span(expr.list, expr.list_count));
    case OLAP_EXPR_CASE:
      return make_case(std::move(arguments));
    case OLAP_EXPR_COALESCE:
      return make_coalesce(std::move(arguments));
    case OLAP_EXPR_NULL_IF:
      return make_null_if(arguments[0], arguments[1]);
    case OLAP_EXPR_IS_DISTINCT:
      return make_is_distinct(arguments[0], arguments[1]);
    case OLAP_EXPR_EXTREME:
      return make_extreme(expr.comparison, std::move(arguments), expr.collation);
    case OLAP_EXPR_TIME_CALL:
      return make_time_call(expr, arguments[0]);
    case OLAP_EXPR_FUNCTION:
      if (NodePtr native = make_native({expr, arguments})) {
        return native;
      }
      [[fallthrough]];
    case OLAP_EXPR_CALL:
      return make_host_call(expr, std::move(arguments));
    default:
      throw Error(sqlstate::kInternal, "unknown kind of expression");
  }
}

// Adds the columns that `all` lacks.
void add_columns(std::span<const int> columns, std::vector<int>& all) {
  for (const int column : columns) {
    if (all.size() <= kMaxKeys && std::ranges::find(all, column) == all.end()) {
      all.push_back(column);
    }
  }
}

// The largest costly part that reads certain columns is computed once for each of their codes.
Compiled compile_part(const OlapExpr& expr, std::span<const Shape> inputs) {
  if (expr.kind == OLAP_EXPR_INPUT) {
    return {make_input(expr.index, inputs[expr.index]), {expr.index}};
  }
  checkpoint();
  std::vector<Compiled> parts;
  parts.reserve(expr.arg_count);
  std::vector<int> columns;
  for (const OlapExpr* argument : std::span(expr.args, expr.arg_count)) {
    add_columns(parts.emplace_back(compile_part(*argument, inputs)).columns, columns);
  }
  std::vector<NodePtr> arguments;
  arguments.reserve(parts.size());
  for (const Compiled& part : parts) {
    const bool derive =
        part.node->traits().costly && !part.columns.empty() && part.columns.size() < columns.size();
    arguments.push_back(derive ? derive_from_columns(part.node, part.columns, inputs) : part.node);
  }
  return {make_node(expr, std::move(arguments)), std::move(columns)};
}

}  // namespace

ExpressionPtr compile(const OlapExpr& expr, std::span<const Shape> inputs) {
  const auto [node, columns] = compile_part(expr, inputs);
  // A cheap function gains only a coding, which a boolean has already.
  const bool gains = node->traits().costly ||
                     (columns.size() == 1 && !node->as_input() && node->shape().type != OLAP_BOOL);
  return gains && !columns.empty() && columns.size() <= kMaxKeys
             ? derive_from_columns(node, columns, inputs)
             : node;
}

bool same_expression(const OlapExpr& left, const OlapExpr& right) {
  if (left.kind != right.kind || left.type != right.type) {
    return false;
  }
  const auto same_arguments = [&] {
    return std::ranges::equal(std::span(left.args, left.arg_count),
                              std::span(right.args, right.arg_count),
                              [](const OlapExpr* first, const OlapExpr* second) {
                                return same_expression(*first, *second);
                              });
  };
  switch (left.kind) {
    case OLAP_EXPR_CONSTANT:
      return identical(left.value, right.value);
    case OLAP_EXPR_COMPARE:
    case OLAP_EXPR_EXTREME:
      return left.comparison == right.comparison && left.collation == right.collation &&
             same_arguments();
    case OLAP_EXPR_IN:
      return std::ranges::equal(std::span(left.list, left.list_count),
                                std::span(right.list, right.list_count), identical) &&
             same_arguments();
    case OLAP_EXPR_FUNCTION:
      return left.function == right.function && left.index == right.index && same_arguments();
    default:
      return left.index == right.index && same_arguments();
  }
}

}  // namespace olap
