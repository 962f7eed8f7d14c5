#include "engine/join/side.h"

#include <algorithm>

#include "engine/runtime/job.h"

namespace olap {
namespace {

// unite(), with the usual cases inline.
void widen_shape(Shape& shape, const OlapValue& value) {
  const bool same_decimal = shape.form == Form::kDecimal && value.kind == OLAP_VALUE_DECIMAL &&
                            shape.scale == value.scale;
  if (value.kind == OLAP_VALUE_NULL) {
    shape.nullable = true;
  } else if ((value.kind == OLAP_VALUE_INTEGER || same_decimal) && !shape.range.empty()) {
    shape.range = {std::min(shape.range.min, value.integer),
                   std::max(shape.range.max, value.integer)};
  } else if (shape.form == Form::kBytes && value.kind == OLAP_VALUE_BYTES) {
    shape.max_length = std::max(shape.max_length, value.size);
  } else {
    shape = unite(shape, shape_of(shape.type, value));
  }
}

}  // namespace

JoinYield::JoinYield(OlapJoinKind kind)
    : pairs(kind != OLAP_JOIN_ANTI && kind != OLAP_JOIN_RIGHT_ANTI && kind != OLAP_JOIN_MARK),
      input_once(kind == OLAP_JOIN_SEMI),
      side_once(kind == OLAP_JOIN_RIGHT_SEMI),
      unmatched_input(kind == OLAP_JOIN_LEFT || kind == OLAP_JOIN_FULL || kind == OLAP_JOIN_ANTI ||
                      kind == OLAP_JOIN_MARK),
      unmatched_side(kind == OLAP_JOIN_RIGHT || kind == OLAP_JOIN_FULL ||
                     kind == OLAP_JOIN_RIGHT_ANTI) {}

size_t side_table_allowance() {
  // A dictionary's offsets have 32 bits.
  constexpr int64_t kMostBytes = int64_t{6} << 30;
  const int64_t limit = current_budget()->limit();
  return std::min(std::max((limit - current_budget()->used()) / 2, limit / 16), kMostBytes);
}

Side::Side(const OlapJoin& plan) {
  for (const OlapType type : std::span(plan.side_types, plan.side_width)) {
    shapes_.emplace_back(shape_of(type, OlapValue{})).nullable = false;
  }
  const size_t allowance = side_table_allowance();
  SideRows rows(plan.side_width, plan.keys.count);
  std::optional<SpilledRows::Writer> writer;
  for (OlapSideRows request{plan.side, nullptr, 1}; request.row_count > 0;) {
    const uint32_t known = rows.size();
    ask(OLAP_REQUEST_SIDE_ROWS, &request, [&] { rows.append(request.values, request.row_count); });
    row_count_ += request.row_count;
    widen_shapes(rows, known);
    if (!writer && rows.table_bytes() > allowance) {
      spilled_ = std::make_unique<SpilledRows>(plan.side_width);
      writer.emplace(*spilled_, shapes().first(plan.keys.count));
    }
    if (writer) {
      for (uint32_t row = 0; row < rows.size(); ++row) {
        checkpoint();
        writer->add(rows.row(row), rows.row(row));
      }
      rows.clear();
    }
  }
  const std::span columns = std::span(shapes_).subspan(plan.keys.count);
  for (Shape& shape : columns) {
    shape.nullable |= JoinYield(plan.kind).unmatched_input;
    shape.max_distinct = shape.form == Form::kBytes ? row_count_ : kUnknownCount;
  }
  if (writer) {
    writer->flush();
    return;
  }
  table_ = std::make_unique<SideTable>(shapes_, rows);
  for (size_t column = 0; column < columns.size(); ++column) {
    if (columns[column].form == Form::kBytes) {
      columns[column] = table_->columns()[column]->book()->shape;
    }
  }
}

void Side::widen_shapes(const SideRows& rows, uint32_t first) {
  for (size_t column = 0; column < shapes_.size(); ++column) {
    Shape shape = shapes_[column];
    for (uint32_t row = first; row < rows.size(); ++row) {
      widen_shape(shape, rows.row(row)[column]);
    }
    shapes_[column] = shape;
  }
}

}  // namespace olap
