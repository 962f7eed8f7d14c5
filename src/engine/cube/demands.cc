#include "engine/cube/demands.h"

#include <algorithm>

#include "engine/cube/format.h"
#include "engine/runtime/job.h"

namespace olap {
namespace {

bool is_harmless_time_call(const OlapExpr& expr, std::span<const Shape> shapes) {
  if (expr.kind != OLAP_EXPR_TIME_CALL || expr.args[0]->kind != OLAP_EXPR_INPUT) {
    return false;
  }
  const WordRange times = shapes[expr.args[0]->index].range;
  return expr.grain->never_fails && expr.grain->min <= times.min && times.max <= expr.grain->max;
}

}  // namespace

bool ColumnDemand::only_needs_set() const {
  return !per_record && set != nullptr && std::ranges::all_of(filters, &ValueFilter::in_set);
}

int measured_column(const OlapAggregate& aggregate) {
  const OlapExpr* argument = aggregate.argument;
  if (argument == nullptr || aggregate.distinct) {
    return -1;
  }
  if (aggregate.kind == OLAP_APPROX_PERCENTILE && argument->kind == OLAP_EXPR_FUNCTION &&
      argument->function == OLAP_CAST) {
    argument = argument->args[0];
  }
  return argument->kind == OLAP_EXPR_INPUT ? argument->index : -1;
}

Demands::Demands(const OlapScan& scan, const Translation& translation,
                 std::span<const Shape> shapes, const OlapGrouping& grouping, uint64_t tree_columns)
    : scan_(scan), shapes_(shapes) {
  columns_.reserve(shapes.size());
  for (const OlapExpr* key : std::span(grouping.keys.items, grouping.keys.count)) {
    add_per_record(key);
  }
  for (const OlapAggregate& aggregate : std::span(grouping.aggregates, grouping.aggregate_count)) {
    add_per_record(aggregate.filter);
    add_per_record(measured_column(aggregate) < 0 ? aggregate.argument : nullptr);
  }
  add_filters(translation);
  add_sets(translation.predicate);
  for (ColumnDemand& column : columns_) {
    if ((tree_columns & column_bit(scan.table->columns[column.column].id)) != 0) {
      column.buckets.prepare();
    }
  }
}

ColumnDemand& Demands::demand(int column) {
  const auto found = std::ranges::find(columns_, column, &ColumnDemand::column);
  return found != columns_.end() ? *found
                                 : columns_.emplace_back(ColumnDemand{column, {shapes_, column}});
}

void Demands::add_uses(const OlapExpr& expr,  // NOLINT(misc-no-recursion): the shim bounds it
                       const OlapExpr* parent, std::vector<int>& found) {
  checkpoint();
  // Further columns come from joins.
  if (expr.kind == OLAP_EXPR_INPUT && expr.index < std::ssize(shapes_)) {
    demand(expr.index).buckets.add_use(parent);
    if (std::ranges::find(found, expr.index) == found.end()) {
      found.push_back(expr.index);
    }
  }
  for (const OlapExpr* argument : std::span(expr.args, expr.arg_count)) {
    add_uses(*argument, &expr, found);
  }
}

void Demands::add_per_record(const OlapExpr* expr) {
  std::vector<int> read;
  if (expr != nullptr) {
    add_uses(*expr, nullptr, read);
  }
  for (const int column : read) {
    demand(column).per_record = true;
  }
}

// A filter that can fail may see only values that rows bring to it. So it is tried on a dimension's
// values only if all the filters before it are too.
void Demands::add_filters(const Translation& translation) {
  std::vector<int> filtered;
  for (int i = 0; i < scan_.filters.count; ++i) {
    const OlapExpr& filter = *scan_.filters.items[i];
    // A bucket's least value passes an implied bound whenever the bucket passes what implies it.
    if (filter.implied) {
      continue;
    }
    std::vector<int> read;
    add_uses(filter, nullptr, read);
    const bool in_set = read.size() == 1 && translation.filters[i].complete;
    if (!in_set || shapes_[read[0]].form == Form::kBytes) {
      ExpressionPtr expression = compile(filter, shapes_);
      const bool is_first = record_filters_.empty() && (filtered.empty() || filtered == read);
      if (read.size() == 1 &&
          (is_first || !expression->can_fail() || is_harmless_time_call(filter, shapes_))) {
        demand(read[0]).filters.push_back({std::move(expression), in_set});
      } else {
        record_filters_.push_back(std::move(expression));
        std::ranges::for_each(read, [this](int column) { demand(column).per_record = true; });
      }
    }
    if (filtered != read) {
      filtered.insert(filtered.end(), read.begin(), read.end());
    }
  }
}

void Demands::add_sets(const Predicate& predicate) {
  const bool is_list = predicate.kind == Predicate::Kind::kAnd;
  for (const Predicate& part : is_list ? std::span(predicate.children) : std::span(&predicate, 1)) {
    if (part.kind == Predicate::Kind::kColumn) {
      demand(part.column).set = &part.values;
    }
  }
}

bool Demands::matches(int column, uint64_t fingerprint) const {
  return std::ranges::any_of(std::span(scan_.star_trees.matches, scan_.star_trees.match_count),
                             [&](const OlapDimensionMatch& match) {
                               return match.column == column && match.fingerprint == fingerprint;
                             });
}

}  // namespace olap
