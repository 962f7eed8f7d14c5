// Star-trees: what a table asks for, what a segment has, and what a query may use.
#pragma once

#include "engine/abi/expression.h"

enum {
  OLAP_MAX_STAR_TREES = 16,
  OLAP_MAX_DIMENSIONS = 16,
  OLAP_MAX_MEASURES = 128,
};

// Columns are positions in the table, and are the inputs of the expressions.
typedef struct OlapDimension {
  int column;
  const OlapExpr* expression;  // of that column alone; NULL for the column itself
  uint64_t fingerprint;        // tells the expression from all others; 0 without one
} OlapDimension;

// Segments store these numbers: never change one.
typedef enum OlapMeasureKind {
  OLAP_MEASURE_COUNT = 1,
  OLAP_MEASURE_SUM = 2,
  OLAP_MEASURE_MIN = 3,  // this and the next: text in byte order
  OLAP_MEASURE_MAX = 4,
  OLAP_MEASURE_DISTINCT_SKETCH = 5,
  OLAP_MEASURE_QUANTILE_SKETCH = 6,
} OlapMeasureKind;

// The counts of the rows, and of each measured column's values, are always stored.
typedef struct OlapMeasure {
  OlapMeasureKind kind;
  int column;
  const OlapExpr* argument;  // the column; for a quantile sketch, as a float8
} OlapMeasure;

typedef struct OlapStarTree {
  uint64_t fingerprint;  // of all below: a segment that was built with another is not current
  const OlapDimension* dimensions;  // in split order, each on a column of its own
  int dimension_count;
  // The dimensions are only candidates, of any number, from which each segment chooses.
  bool automatic;
  const OlapMeasure* measures;
  int measure_count;
  uint32_t leaf_rows;
} OlapStarTree;

// Segments store these numbers: never change one.
typedef enum OlapStarTreeOutcome {
  OLAP_STAR_TREE_PENDING = 0,  // the segment is open, or older than the definition
  OLAP_STAR_TREE_BUILT = 1,
  OLAP_STAR_TREE_TOO_FINE = 2,   // it would not even halve the rows
  OLAP_STAR_TREE_TOO_LARGE = 3,  // its star nodes would have too many records
  OLAP_STAR_TREE_OUT_OF_MEMORY = 4,
  OLAP_STAR_TREE_BAD_VALUE = 5,  // a dimension or a sum raised an error
} OlapStarTreeOutcome;

// A segment's summary has one for each tree that the table asked for when it was sealed.
typedef struct OlapStarTreeSummary {
  uint64_t fingerprint;
  uint64_t dimension_columns;  // bit `id % 64` for the column of each dimension
  uint64_t stored_bytes;
  uint32_t outcome;  // an OlapStarTreeOutcome
  uint32_t dimension_count;
  uint32_t record_count;
  uint32_t node_count;
} OlapStarTreeSummary;

// Says that a scan and the grouping above it read the column only within this expression, or as
// the whole argument of an aggregate without DISTINCT.
typedef struct OlapDimensionMatch {
  int column;
  uint64_t fingerprint;
} OlapDimensionMatch;

typedef struct OlapStarTreeUse {
  bool enabled;
  const OlapDimensionMatch* matches;
  int match_count;
} OlapStarTreeUse;
