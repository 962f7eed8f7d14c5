// The last step of the exact variances, for sums that were added up elsewhere.
#pragma once

#include "engine/abi/value.h"

// Numerics are text, as PostgreSQL prints them.
typedef struct OlapMoments {
  int64_t count;
  const char* sum;
  const char* sum_of_squares;
} OlapMoments;

// PostgreSQL's numeric has at most 131,072 digits before the point, and a quotient 1,000 after it.
enum { OLAP_MAX_VARIANCE_TEXT = 133000 };

// Writes var_pop, var_samp, stddev_pop or stddev_samp to `result`, which has room for
// OLAP_MAX_VARIANCE_TEXT bytes, as a C string. That is empty for NULL.
OLAP_API bool olap_variance(OlapMoments moments, bool sample, bool take_root, char* result,
                            OlapError* error);
