// The schemas that the process has fetched. A thread does the fetching, so that a registry that is
// slow or down holds up only the streams that need something new from it.
#pragma once

#include <memory>

#include "engine/abi/stream.h"
#include "engine/decode/schema.h"

namespace olap {

// Sources share schemas only if all their options are equal, credentials included.
std::unique_ptr<SchemaSource> open_registry(const OlapRegistryOptions& options);

}  // namespace olap
