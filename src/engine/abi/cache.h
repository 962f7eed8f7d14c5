// Removing from the cache what a table no longer holds.
#pragma once

#include "engine/abi/segment.h"

// Removes the table's files but for those of these segments. Always safe, as olap_cache_forget is.
OLAP_API void olap_cache_retain(const OlapTable* table, const OlapSegment* segments, int count);
