// The engine's C interface: the only engine header that the shim includes.
//
// No entry point throws or calls PostgreSQL. One that can fail takes an OlapError, and fills it
// when it returns false or NULL. All are called from one thread.
#pragma once

#include "engine/abi/cache.h"
#include "engine/abi/consumer.h"
#include "engine/abi/expression.h"
#include "engine/abi/job.h"
#include "engine/abi/join.h"
#include "engine/abi/merge_plan.h"
#include "engine/abi/query.h"
#include "engine/abi/row_set.h"
#include "engine/abi/search.h"
#include "engine/abi/segment.h"
#include "engine/abi/sketch.h"
#include "engine/abi/star_tree.h"
#include "engine/abi/statistics.h"
#include "engine/abi/stream.h"
#include "engine/abi/upsert.h"
#include "engine/abi/value.h"
#include "engine/abi/verify.h"
