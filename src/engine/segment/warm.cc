// Filling the cache ahead of need.
#include <atomic>
#include <span>

#include "engine/abi/cache.h"
#include "engine/runtime/error.h"
#include "engine/runtime/job.h"
#include "engine/segment/segment.h"

namespace olap {
namespace {

// Hidden and dropped columns are left out.
bool is_queried(const OlapTable& table, PartId id) {
  const std::span columns(table.columns, table.column_count);
  return id.kind >= PartKind::kStarTree ||
         std::ranges::find(columns, id.number, &OlapColumn::id) != columns.end();
}

int64_t warm(const Segment& segment) {
  const std::vector<PartId> parts = segment.part_ids();
  std::atomic<size_t> next{0};
  std::atomic<size_t> bytes{0};
  run_parallel(settings().max_threads, [&](int /*worker*/) {
    for (size_t part = next++; part < parts.size(); part = next++) {
      if (is_queried(segment.summary().table(), parts[part])) {
        bytes += segment.part(parts[part].kind, parts[part].number).bytes.size();
      }
    }
  });
  return static_cast<int64_t>(bytes);
}

}  // namespace
}  // namespace olap

OlapJob* olap_warm_start(const OlapTable* table, const OlapSegment* segment, int64_t* bytes,
                         OlapError* error) {
  OlapJob* job = nullptr;
  olap::guarded(error, [&] {
    job = olap::make_job([=] { *bytes = olap::warm({*table, *segment}); });
  });
  return job;
}
