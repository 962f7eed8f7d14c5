// How a star-tree is stored. It describes itself, so a query needs no definition to read it.
//
// The part kStarTree, numbered by the tree's place in the summary, has these sections:
//
//   TreeHeader
//   StoredDimension of each dimension, in split order
//   StoredMeasure of each measure
//   TreeNode of each node; the root is the first
//   for each dimension that has bounds, int64 of each code from 1: the greatest word in its bucket
//
// Each dimension, and then each measure, is a column of records in a part kStarTreeColumn.
#pragma once

#include <cstdint>

#include "engine/abi/star_tree.h"

namespace olap {

struct TreeHeader {
  uint32_t dimension_count;
  uint32_t measure_count;
  uint32_t node_count;
  uint32_t record_count;
};

// Its column of records holds values of the table's column: for an expression, the least one of
// each *bucket*, which is the rows with one value of the expression. NULL is a bucket of its own.
struct StoredDimension {
  uint64_t fingerprint;  // of the expression, or 0
  uint32_t column_id;
  uint32_t bound_count;  // the number of buckets of an expression of words; else 0
};

enum class StoredKind : uint32_t {
  kRows = 0,                    // of no column
  kCount = OLAP_MEASURE_COUNT,  // absent if the segment's column has no NULLs
  // Of floats a float, and of numerics held as text a numeric. Otherwise an int64 in units of the
  // segment's scale, to which kSumHigh, if it is present, adds multiples of 2^64.
  kSum = OLAP_MEASURE_SUM,
  kLeast = OLAP_MEASURE_MIN,
  kGreatest = OLAP_MEASURE_MAX,
  kDistinctSketch = OLAP_MEASURE_DISTINCT_SKETCH,
  kQuantileSketch = OLAP_MEASURE_QUANTILE_SKETCH,
  kSumHigh = 32,
  kDisplayScale = 33,  // of the sum of a column of kMixedDecimal
};

struct StoredMeasure {
  uint32_t column_id;
  StoredKind kind;

  bool operator==(const StoredMeasure&) const = default;
};

// A node at level n has one code in each of the first n dimensions, or has them *starred*: summed
// over. A record holds an arbitrary valid code for a starred dimension.
struct TreeNode {
  uint32_t code;   // in the dimension that its parent splits
  uint32_t begin;  // its records, which have every later dimension and are sorted by them
  uint32_t end;
  uint32_t total;  // the record that sums those up
  uint32_t first_child;
  uint32_t child_count;  // by ascending code; 0 in a leaf. After two or more comes the star child.
};

inline uint64_t column_bit(uint32_t column_id) {
  return uint64_t{1} << (column_id % 64);
}

}  // namespace olap
