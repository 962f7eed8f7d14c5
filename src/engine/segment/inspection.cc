// The C entry points that describe segments.
#include <algorithm>

#include "engine/abi/segment.h"
#include "engine/runtime/error.h"
#include "engine/segment/summary.h"

namespace olap {
namespace {

// Pending if the segment was written without that definition.
OlapStarTreeSummary find_star_tree(const Summary& summary, const OlapStarTree& definition) {
  for (int number = 0; number < summary.star_tree_count(); ++number) {
    if (summary.star_tree(number).fingerprint == definition.fingerprint) {
      return summary.star_tree(number);
    }
  }
  return {};
}

bool has_current_trees(const OlapTable& table, const Summary& summary) {
  return summary.star_tree_count() == table.star_tree_count &&
         std::ranges::none_of(
             std::span(table.star_trees, table.star_tree_count), [&](const OlapStarTree& tree) {
               return find_star_tree(summary, tree).outcome == OLAP_STAR_TREE_PENDING;
             });
}

bool is_current(const OlapTable& table, const Summary& summary) {
  if (!summary.sealed() || summary.sort_count() != table.sort_by_count ||
      !summary.is_partitioned_as_table() || !has_current_trees(table, summary)) {
    return false;
  }
  for (int key = 0; key < table.sort_by_count; ++key) {
    if (summary.sort_column_id(key) != table.columns[table.sort_by[key]].id) {
      return false;
    }
  }
  // A column that was added later is a constant, which no index or encoding would improve.
  for (int position = 0; position < table.column_count; ++position) {
    const ColumnSummary column = summary.column(position);
    const OlapColumn& definition = table.columns[position];
    if (column.stored && (column.storage.requested_indexes != definition.indexes ||
                          column.storage.requested_encoding != definition.encoding ||
                          column.term_version != definition.term_version)) {
      return false;
    }
  }
  return true;
}

}  // namespace
}  // namespace olap

// A damaged segment is not current: rebuilding it reports the damage.
bool olap_segment_is_current(const OlapTable* table, const OlapSegment* segment) {
  OlapError ignored;
  bool current = false;
  olap::guarded(&ignored, [&] { current = olap::is_current(*table, {*table, *segment}); });
  return current;
}

const char* olap_encoding_name(uint32_t bit) {
  switch (bit) {
    case OLAP_USES_DICTIONARY:
      return "dictionary";
    case OLAP_USES_RAW:
      return "raw";
    case OLAP_USES_SCALED:
      return "scaled";
    case OLAP_USES_BIT_PACKED:
      return "bit_packed";
    case OLAP_USES_RUN_LENGTH:
      return "run_length";
    case OLAP_USES_CONSTANT:
      return "constant";
    default:
      return nullptr;
  }
}

bool olap_segment_add_usage(const OlapTable* table, const OlapSegment* segment,
                            OlapColumnUsage* usage, OlapError* error) {
  return olap::guarded(error, [&] {
    const olap::Summary summary(*table, *segment);
    for (int position = 0; position < table->column_count; ++position) {
      const olap::ColumnSummary column = summary.column(position);
      usage[position].encodings |=
          column.stored ? column.storage.encodings : uint8_t{OLAP_USES_CONSTANT};
      usage[position].indexes |= column.indexes;
      usage[position].stored_bytes += column.storage.stored_bytes;
      usage[position].index_bytes += column.storage.index_bytes;
    }
  });
}

bool olap_segment_star_tree(const OlapTable* table, const OlapSegment* segment, int tree,
                            OlapStarTreeSummary* summary, OlapError* error) {
  return olap::guarded(error, [&] {
    *summary = olap::find_star_tree({*table, *segment}, table->star_trees[tree]);
  });
}
