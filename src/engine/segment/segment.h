// Reading a segment: its columns and other parts, from the caches or else from the shim.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "engine/segment/column.h"
#include "engine/segment/part.h"
#include "engine/segment/summary.h"

namespace olap {

struct LoadedPart;

enum class CacheUse : uint8_t {
  kFill,
  kReadOnly,  // leaves the cache as it is
  kBypass,    // every byte comes from the store
};

// Belongs to one job, and borrows the table and the summary's bytes. Thread-safe. Making one reads
// nothing, and a part that this process has used lately costs one hash lookup.
//
// A part that no cache has room for is in the job's memory until its last holder lets go, and is
// then read again if needed: hold a part while working on its segment, and no longer.
class Segment {
 public:
  Segment(const OlapTable& table, const OlapSegment& segment, CacheUse cache_use = CacheUse::kFill)
      : summary_(table, segment), cache_use_(cache_use) {}

  [[nodiscard]] const Summary& summary() const { return summary_; }
  [[nodiscard]] uint32_t row_count() const { return summary_.row_count(); }

  // `column` is a position in the table. The book's shape is that of summary().column(column).
  // Like part(), it may ask the shim.
  [[nodiscard]] std::shared_ptr<const Column> column(int column) const;

  // `number` is the column's id for an index. False if the segment has no such part.
  [[nodiscard]] Part part(PartKind kind, uint32_t number) const;

  [[nodiscard]] std::vector<PartId> part_ids() const;

  // A column that is not one of the table's, or nullptr. Throws Damage.
  [[nodiscard]] std::shared_ptr<const Column> other_column(PartId id) const;

 private:
  struct Loading;

  [[nodiscard]] std::shared_ptr<const LoadedPart> find_or_load(PartId id) const;
  [[nodiscard]] std::shared_ptr<const LoadedPart> load(PartId id) const;
  [[nodiscard]] Part read_from_store(PartId id) const;

  Summary summary_;
  CacheUse cache_use_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<uint64_t, std::weak_ptr<Loading>> loading_;
  mutable std::shared_ptr<Loading> held_directory_;  // when no cache takes it
};

}  // namespace olap
