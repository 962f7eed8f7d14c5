// The partition that a value belongs to: the one that Kafka's Java producer gives a key of its
// text.
#pragma once

#include <cstdint>

#include "engine/abi/value.h"

namespace olap {

// For integers, text and uuids. NULL is in partition 0. Segments depend on it: never change it.
uint32_t partition_of(OlapType type, const OlapValue& value, uint32_t partition_count);

}  // namespace olap
