#include "engine/join/key_filter.h"

#include <algorithm>
#include <utility>

#include "engine/segment/summary.h"

namespace olap {
namespace {

constexpr int kNoColumn = -1;

// Finding a listed key in a segment's dictionary costs as much as joining some hundred rows.
constexpr uint64_t kRowsPerListedKey = 256;
constexpr uint64_t kAlwaysListedKeys = 256;
// Keys that fill more of their range than one in this many rule out little that their bounds do
// not.
constexpr uint64_t kLeastSpacing = 8;

int input_of(const OlapExpr& expr) {
  return expr.kind == OLAP_EXPR_INPUT ? expr.index : kNoColumn;
}

int column_below(const OlapPlan& plan, int column) {
  switch (plan.kind) {
    case OLAP_PLAN_FILTER:
      return column;
    case OLAP_PLAN_PROJECT:
      return input_of(*plan.expressions.items[column]);
    case OLAP_PLAN_JOIN:
      // Fewer input rows would change which side rows have a match.
      return column < plan.join->input_columns && !JoinYield(plan.join->kind).tracks_side()
                 ? column
                 : kNoColumn;
    case OLAP_PLAN_GROUP:
      return column < plan.grouping.keys.count && plan.grouping.set_count == 1 &&
                     ((plan.grouping.sets[0] >> column) & 1) != 0
                 ? input_of(*plan.grouping.keys.items[column])
                 : kNoColumn;
    default:
      return kNoColumn;
  }
}

}  // namespace

KeyFilters key_filters_of(const OlapJoin& join, const Side& side) {
  KeyFilters filters;
  for (int key = 0; key < join.keys.count && !JoinYield(join.kind).unmatched_input; ++key) {
    if (const int column = input_of(*join.keys.items[key]); column != kNoColumn) {
      filters.push_back({column, &side, key});
    }
  }
  return filters;
}

KeyFilters key_filters_below(const OlapPlan& plan, KeyFilters filters) {
  for (KeyFilter& filter : filters) {
    filter.column = column_below(plan, filter.column);
  }
  std::erase_if(filters, [](const KeyFilter& filter) { return filter.column == kNoColumn; });
  return filters;
}

FilteredScan::FilteredScan(const OlapScan& scan, const KeyFilters& filters)
    : scan_(scan), filters_(scan.filters.items, scan.filters.items + scan.filters.count) {
  for (const KeyFilter& filter : filters) {
    if (filter.column < scan.table->column_count) {
      add(filter);
    }
  }
  scan_.filters = {filters_.data(), static_cast<int>(filters_.size())};
}

OlapExpr& FilteredScan::make(OlapExprKind kind, OlapType type,
                             std::vector<const OlapExpr*> arguments) {
  OlapExpr& expr = expressions_.emplace_back();
  expr.kind = kind;
  expr.type = type;
  expr.arg_count = static_cast<int>(arguments.size());
  expr.args = arguments_.emplace_back(std::move(arguments)).data();
  return expr;
}

bool FilteredScan::is_worth_listing(uint64_t keys, const Shape& shape) const {
  if (keys <= kAlwaysListedKeys) {
    return true;
  }
  if (shape.form == Form::kInteger &&
      Int128{shape.range.max} - shape.range.min < Int128{keys} * kLeastSpacing) {
    return false;
  }
  uint64_t rows = 0;
  for (const OlapSegment& segment : std::span(scan_.segments, scan_.segment_count)) {
    rows += Summary(*scan_.table, segment).row_count();
  }
  return keys * kRowsPerListedKey <= rows / std::max(scan_.segment_count, 1);
}

// The keys themselves if they are few, and otherwise their bounds.
void FilteredScan::add(const KeyFilter& filter) {
  OlapExpr& column = make(OLAP_EXPR_INPUT, scan_.table->columns[filter.column].type);
  column.index = filter.column;
  const Shape& shape = filter.side->shapes()[filter.key];
  const auto constant = [this](OlapType type, int64_t word) {
    OlapExpr& expr = make(OLAP_EXPR_CONSTANT, type);
    expr.value = word_value(widest_shape(type), word);
    return &expr;
  };
  const SideTable* table = filter.side->table();
  const PartIndex* keys = table != nullptr ? &table->index().part(filter.key) : nullptr;
  if (keys != nullptr ? keys->size() == 0 : shape.range.empty()) {
    filters_.push_back(constant(OLAP_BOOL, 0));
  } else if (keys != nullptr && column.type != OLAP_OPAQUE &&
             is_worth_listing(keys->size(), shape)) {
    std::vector<OlapValue>& list = lists_.emplace_back();
    for (uint32_t number = 1; number <= keys->size(); ++number) {
      list.push_back(keys->value(number));
    }
    OlapExpr& membership = make(OLAP_EXPR_IN, OLAP_BOOL, {&column});
    membership.list = list.data();
    membership.list_count = static_cast<int>(list.size());
    filters_.push_back(&membership);
  } else if (shape.form == Form::kInteger) {
    for (const auto& [comparison, word] : {std::pair(OLAP_GREATER_EQUAL, shape.range.min),
                                           std::pair(OLAP_LESS_EQUAL, shape.range.max)}) {
      OlapExpr& bound = make(OLAP_EXPR_COMPARE, OLAP_BOOL, {&column, constant(shape.type, word)});
      bound.comparison = comparison;
      filters_.push_back(&bound);
    }
  }
}

}  // namespace olap
