// The states of the approximate aggregates, for tables that the engine does not scan.
#pragma once

#include "engine/abi/value.h"

typedef enum OlapSketchKind {
  OLAP_SKETCH_DISTINCT,
  OLAP_SKETCH_QUANTILE,
} OlapSketchKind;

// The shim owns the bytes. A sketch begins with a size of 0.
typedef struct OlapSketch {
  OlapSketchKind kind;
  char* data;
  size_t size;
  size_t capacity;
} OlapSketch;

// These two set `*needed` to the sketch's new size. If that is above its capacity they do nothing
// else: the shim makes that much room, keeping the bytes, and calls again.
//
// The value is not NULL; for a quantile sketch it is a float.
OLAP_API bool olap_sketch_add(OlapSketch* sketch, OlapType type, const OlapValue* value,
                              size_t* needed, OlapError* error);
// `other` is the bytes of a sketch of the same kind, and is checked.
OLAP_API bool olap_sketch_merge(OlapSketch* sketch, OlapBytes other, size_t* needed,
                                OlapError* error);

// The count as an integer; or the quantile at `fraction` as a float, which is NULL for no values.
OLAP_API bool olap_sketch_result(const OlapSketch* sketch, double fraction, OlapValue* result,
                                 OlapError* error);
