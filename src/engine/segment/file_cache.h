// Decompressed parts as files that all processes map, within the settings' cache_size.
//
// The cache is disposable: whatever goes wrong with its directory, these functions only report
// that they have no part.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "engine/segment/part_cache.h"

namespace olap {

Part map_cached_part(const PartKey& key);
// Stores bytes that were verified, and maps them.
Part cache_part(const PartKey& key, std::string_view bytes);

int64_t cached_bytes(uint32_t database, uint32_t relation);
void remove_cached_parts(uint32_t database, uint32_t relation);
// Returns whether the table had files of other segments.
bool remove_cached_parts_except(uint32_t database, uint32_t relation,
                                std::span<const ContentHash> segments);
void remove_cached_database(uint32_t database);

}  // namespace olap
