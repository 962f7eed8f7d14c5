// Checking a stored segment.
#pragma once

#include "engine/abi/segment.h"

// A job that reads the whole segment from the store, and hands out its faults as OLAP_REQUEST_ROWS:
// the column's position or NULL, and a message. It may ask for OLAP_REQUEST_TERMS.
OLAP_API OlapJob* olap_verify_start(const OlapTable* table, const OlapSegment* segment,
                                    OlapError* error);
