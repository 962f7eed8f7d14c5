// The parts that this process keeps from one query to the next. Thread-safe.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "engine/segment/column.h"
#include "engine/segment/part.h"
#include "engine/segment/summary.h"

namespace olap {

// A quarter of Linux's default vm.max_map_count.
inline constexpr size_t kMaxMappedParts = 16384;
// For the parts that have no file: directories, and those of segments of one chunk.
inline constexpr size_t kMaxPrivatePartBytes = size_t{32} << 20;

// Names bytes by their content, so that no cache can hold a stale part.
struct PartKey {
  uint32_t database = 0;
  uint32_t relation = 0;
  ContentHash segment;
  PartId id;

  bool operator==(const PartKey&) const = default;
};

struct LoadedPart {
  Part part;  // false if the segment has none such
  bool mapped = false;
  std::optional<Column> column;
};

std::shared_ptr<const LoadedPart> find_kept_part(const PartKey& key);
// Drops the parts that were used longest ago, to stay within the bounds above.
void keep_part(const PartKey& key, std::shared_ptr<const LoadedPart> loaded);

// Drops this process's parts now, and those of the others when they next look for one.
void release_kept_parts();

}  // namespace olap
