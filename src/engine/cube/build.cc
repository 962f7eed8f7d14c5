#include "engine/cube/build.h"

#include <algorithm>
#include <string>

#include "engine/cube/limits.h"
#include "engine/cube/splitter.h"
#include "engine/runtime/error.h"

namespace olap {
namespace {

constexpr std::string_view kDataExceptionClass = "22";

// Star nodes can double the records at each level. The constant leaves small segments their trees.
uint32_t most_records(uint32_t row_count) {
  return 2 * row_count + 4096;
}

template <typename T>
void append_section(std::string& bytes, std::span<const T> items) {
  bytes.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
  bytes.resize(align_section(bytes.size()));
}

Part describe_tree(const Combinations& combinations, std::span<const StoredMeasure> measures,
                   const Splitter& splitter) {
  std::vector<StoredDimension> dimensions(combinations.level_count());
  for (int level = 0; level < combinations.level_count(); ++level) {
    dimensions[level] = combinations.dimension(level).stored();
  }
  const TreeHeader header{static_cast<uint32_t>(dimensions.size()),
                          static_cast<uint32_t>(measures.size()),
                          static_cast<uint32_t>(splitter.nodes().size()), splitter.record_count()};
  const auto bytes = std::make_shared<std::string>();
  append_section(*bytes, std::span(&header, 1));
  append_section<StoredDimension>(*bytes, dimensions);
  append_section(*bytes, measures);
  append_section(*bytes, splitter.nodes());
  for (int level = 0; level < combinations.level_count(); ++level) {
    append_section(*bytes, combinations.dimension(level).bounds());
  }
  return {*bytes, bytes};
}

BuiltStarTree build_tree(const SegmentColumns& segment, const OlapStarTree& definition) {
  const Combinations combinations(segment, definition);
  const Measures measures(segment, definition);
  const Splitter splitter(combinations, measures, definition.leaf_rows,
                          most_records(segment.row_count));
  BuiltStarTree tree;
  tree.summary.outcome = OLAP_STAR_TREE_BUILT;
  tree.summary.dimension_count = combinations.level_count();
  tree.summary.record_count = splitter.record_count();
  tree.summary.node_count = splitter.nodes().size();
  for (int level = 0; level < combinations.level_count(); ++level) {
    const BuiltDimension& dimension = combinations.dimension(level);
    tree.summary.dimension_columns |= column_bit(dimension.stored().column_id);
    tree.columns.push_back(
        dimension.encode(splitter.record_count(), [&](uint32_t first, std::span<uint64_t> out) {
          std::ranges::generate(out, [&] { return splitter.code(first++, level); });
        }));
  }
  std::vector<StoredMeasure> stored;
  for (EncodedMeasure& measure : measures.encode(splitter.states(), splitter.record_count())) {
    stored.push_back(measure.stored);
    tree.columns.push_back(std::move(measure.part));
  }
  tree.description = describe_tree(combinations, stored, splitter);
  return tree;
}

// Rows that a heap table would take are never refused for the sake of a tree.
BuiltStarTree build_or_skip(const SegmentColumns& segment, const OlapStarTree& definition) {
  BuiltStarTree skipped;
  try {
    return build_tree(segment, definition);
  } catch (const TreeSkipped& reason) {
    skipped.summary.outcome = reason.outcome;
  } catch (const Error& error) {
    if (!std::string_view(error.state()).starts_with(kDataExceptionClass)) {
      throw;
    }
    skipped.summary.outcome = OLAP_STAR_TREE_BAD_VALUE;
  }
  return skipped;
}

}  // namespace

bool is_tree_dimension(const OlapTable& table, int column) {
  const auto is_column = [column](const OlapDimension& dimension) {
    return dimension.column == column && dimension.expression == nullptr;
  };
  return std::ranges::any_of(
      std::span(table.star_trees, table.star_tree_count), [&](const OlapStarTree& tree) {
        return !tree.automatic &&
               std::ranges::any_of(std::span(tree.dimensions, tree.dimension_count), is_column);
      });
}

void build_star_trees(const OlapTable& table, uint32_t row_count, SegmentBuilder& builder) {
  SegmentColumns segment{&table, {}, {}, row_count};
  for (int position = 0; position < table.column_count; ++position) {
    segment.columns.emplace_back(ColumnPtr(), &builder.column(position));
    segment.shapes.push_back(builder.column(position).book().shape);
  }
  for (const OlapStarTree& definition : std::span(table.star_trees, table.star_tree_count)) {
    BuiltStarTree tree = build_or_skip(segment, definition);
    tree.summary.fingerprint = definition.fingerprint;
    builder.add_star_tree(std::move(tree));
  }
}

}  // namespace olap
