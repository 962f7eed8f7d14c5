// The C entry points that measure and trim the cache.
#include <vector>

#include "engine/abi/cache.h"
#include "engine/runtime/error.h"
#include "engine/segment/file_cache.h"
#include "engine/segment/part_cache.h"
#include "engine/segment/summary.h"

int64_t olap_cached_bytes(uint32_t database, uint32_t relation) {
  OlapError ignored;
  int64_t bytes = 0;
  olap::guarded(&ignored, [&] { bytes = olap::cached_bytes(database, relation); });
  return bytes;
}

void olap_cache_forget(uint32_t database, uint32_t relation) {
  OlapError ignored;
  olap::guarded(&ignored, [&] {
    olap::remove_cached_parts(database, relation);
    olap::release_kept_parts();
  });
}

void olap_cache_retain(const OlapTable* table, const OlapSegment* segments, int count) {
  OlapError ignored;
  olap::guarded(&ignored, [&] {
    std::vector<olap::ContentHash> hashes;
    for (const OlapSegment& segment : std::span(segments, count)) {
      hashes.push_back(olap::Summary(*table, segment).header().hash);
    }
    if (olap::remove_cached_parts_except(table->database, table->relation, hashes)) {
      olap::release_kept_parts();
    }
  });
}

void olap_cache_forget_database(uint32_t database) {
  OlapError ignored;
  olap::guarded(&ignored, [&] { olap::remove_cached_database(database); });
}
