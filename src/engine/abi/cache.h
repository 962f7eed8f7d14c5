// Filling the cache, and removing from it what a table no longer holds.
#pragma once

#include "engine/abi/segment.h"

// A job that reads all that queries can use of the segment, and sets `bytes` to its size.
OLAP_API OlapJob* olap_warm_start(const OlapTable* table, const OlapSegment* segment,
                                  int64_t* bytes, OlapError* error);

// Removes the table's files but for those of these segments. Always safe, as olap_cache_forget is.
OLAP_API void olap_cache_retain(const OlapTable* table, const OlapSegment* segments, int count);
