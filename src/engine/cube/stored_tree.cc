#include "engine/cube/stored_tree.h"

#include <algorithm>

namespace olap {
namespace {

// Operators size their arrays by the shapes of the summaries.
bool fits_within(const Shape& inner, const Shape& outer) {
  if (inner.type != outer.type || !inner.same_form(outer)) {
    return false;
  }
  if (inner.form == Form::kBytes) {
    return inner.max_length <= outer.max_length;
  }
  return inner.range.empty() ||
         (outer.range.min <= inner.range.min && inner.range.max <= outer.range.max);
}

bool has_form_of(StoredKind kind, const Shape& stored, const Shape& column) {
  switch (kind) {
    case StoredKind::kLeast:
    case StoredKind::kGreatest:
      return fits_within(stored, column);
    case StoredKind::kDistinctSketch:
    case StoredKind::kQuantileSketch:
      return stored.form == Form::kBytes;
    case StoredKind::kSum:
      if (column.form == Form::kFloat || column.form == Form::kBytes) {
        return stored.form == column.form;
      }
      [[fallthrough]];
    default:
      return stored.form == Form::kInteger && !stored.nullable;
  }
}

}  // namespace

StoredTree::StoredTree(const Segment& segment, int number)
    : segment_(&segment),
      number_(number),
      part_(segment.part(PartKind::kStarTree, number)),
      bounds_(part_.bytes) {
  const TreeHeader& header = bounds_.take<TreeHeader>(1)[0];
  require_intact(header.dimension_count <= OLAP_MAX_DIMENSIONS, "it has too many dimensions");
  record_count_ = header.record_count;
  dimensions_ = bounds_.take<StoredDimension>(header.dimension_count);
  measures_ = bounds_.take<StoredMeasure>(header.measure_count);
  nodes_ = bounds_.take<TreeNode>(header.node_count);
}

std::span<const TreeNode> StoredTree::nodes(uint32_t first, uint64_t count) const {
  require_intact(first + count <= nodes_.size(), "a node is missing");
  return nodes_.subspan(first, count);
}

int StoredTree::level_of(int column) const {
  const uint32_t id = summary().table().columns[column].id;
  const auto found = std::ranges::find(dimensions_, id, &StoredDimension::column_id);
  return found != dimensions_.end() ? static_cast<int>(found - dimensions_.begin()) : -1;
}

ColumnPtr StoredTree::records(size_t index) const {
  ColumnPtr column = segment_->other_column(star_tree_column(number_, index));
  require_intact(column != nullptr && column->row_count() == record_count_, "it lacks records");
  return column;
}

ColumnPtr StoredTree::dimension(int level, int column) const {
  ColumnPtr values = records(level);
  const CodeBook& book = values->book();
  const Shape shape = summary().column(column).shape;
  require_intact(fits_within(book.shape, shape) && (shape.nullable || !book.shape.nullable) &&
                     book.max_code <= std::min<uint64_t>(shape.max_distinct, record_count_),
                 "a dimension differs from its column");
  return values;
}

std::span<const int64_t> StoredTree::bucket_bounds(int level) const {
  Sections rest = bounds_;
  for (const StoredDimension& earlier : dimensions_.first(level)) {
    rest.take<int64_t>(earlier.bound_count);
  }
  return rest.take<int64_t>(dimensions_[level].bound_count);
}

ColumnPtr StoredTree::measure(StoredKind kind, int column) const {
  const uint32_t id = column >= 0 ? summary().table().columns[column].id : 0;
  const auto found = std::ranges::find(measures_, StoredMeasure{id, kind});
  if (found == measures_.end()) {
    return nullptr;
  }
  ColumnPtr values = records(dimensions_.size() + (found - measures_.begin()));
  const Shape shape = column >= 0 ? summary().column(column).shape : Shape{};
  require_intact(has_form_of(kind, values->book().shape, shape),
                 "a measure differs from its column");
  return values;
}

}  // namespace olap
