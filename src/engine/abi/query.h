// Query plans: trees of operators, each of which yields rows of numbered columns.
#pragma once

#include "engine/abi/expression.h"
#include "engine/abi/segment.h"

typedef struct OlapExprList {
  const OlapExpr* const* items;
  int count;
} OlapExprList;

// Yields every column of the table, but reads only those that an operator above uses.
typedef struct OlapScan {
  const OlapTable* table;
  const OlapSegment* segments;
  int segment_count;
  OlapExprList filters;  // all must hold; one that can fail sees only rows that passed those before
  bool use_indexes;
  OlapStarTreeUse star_trees;  // for a grouping directly above
  // Adds an OLAP_INT64 column: the segment's position in `segments` times 2^32, plus the row's.
  bool numbers_rows;
} OlapScan;

// Sets covered[i] if the summary of segment i shows that all its rows pass. Reads no chunk.
OLAP_API bool olap_scan_coverage(const OlapScan* scan, bool* covered, OlapError* error);

// Each has the result type of PostgreSQL's aggregate of that name on the argument's type.
typedef enum OlapAggregateKind {
  OLAP_COUNT,  // of rows, without an argument
  OLAP_SUM,    // this and the next five: of integers, floats and numerics
  OLAP_AVG,
  OLAP_VAR_POP,
  OLAP_VAR_SAMP,
  OLAP_STDDEV_POP,
  OLAP_STDDEV_SAMP,
  OLAP_MIN,  // of any type but opaque; on booleans, bool_and
  OLAP_MAX,
  OLAP_PERCENTILE_CONT,  // of a float8
  OLAP_PERCENTILE_DISC,  // of any type but opaque
  OLAP_APPROX_COUNT_DISTINCT,
  OLAP_APPROX_PERCENTILE,  // of a float8
} OlapAggregateKind;

typedef struct OlapAggregate {
  OlapAggregateKind kind;
  const OlapExpr* argument;  // or NULL
  const OlapExpr* filter;    // or NULL
  bool distinct;             // not for percentiles
  const OlapCollation* collation;
  double fraction;     // of a percentile, from 0 to 1
  bool descending;     // of an exact percentile
  bool yields_sketch;  // an approximate one yields its state as OLAP_OPAQUE; NULL for no values
} OlapAggregate;

enum { OLAP_MAX_GROUP_KEYS = 64, OLAP_MAX_GROUPING_SETS = 64 };

// Yields the keys, the aggregates, and the row's position in `sets` as an OLAP_INT32.
// Text and opaque keys, and distinct arguments, are equal when their bytes are.
typedef struct OlapGrouping {
  OlapExprList keys;
  const OlapAggregate* aggregates;
  int aggregate_count;
  const uint64_t* sets;  // bit i of a set: it groups by key i. A plain GROUP BY has one set.
  int set_count;
} OlapGrouping;

typedef struct OlapSortKey {
  int column;  // of any type but opaque
  bool descending;
  bool nulls_first;
  const OlapCollation* collation;
} OlapSortKey;

typedef struct OlapSort {
  const OlapSortKey* keys;
  int key_count;
  int64_t bound;  // only this many rows are wanted, or -1
} OlapSort;

typedef struct OlapLimit {
  int64_t offset;
  int64_t count;  // or -1
} OlapLimit;

// The rows at these positions of the input, which count from 0 and strictly ascend.
typedef struct OlapSample {
  const int64_t* positions;
  int count;
} OlapSample;

typedef enum OlapPlanKind {
  OLAP_PLAN_SCAN,
  OLAP_PLAN_FILTER,   // keeps the rows for which all `expressions` hold
  OLAP_PLAN_PROJECT,  // yields `expressions`
  OLAP_PLAN_UNNEST,   // adds a column: a row for each result of the set-returning call `unnest`
  OLAP_PLAN_GROUP,
  OLAP_PLAN_SORT,   // reads all its input's columns, as the root does: put a projection below
  OLAP_PLAN_LIMIT,  // only at the root
  OLAP_PLAN_SAMPLE,
  OLAP_PLAN_JOIN,
} OlapPlanKind;

typedef struct OlapPlan {
  OlapPlanKind kind;
  const struct OlapPlan* input;
  union {
    OlapScan scan;
    OlapExprList expressions;
    const OlapExpr* unnest;
    OlapGrouping grouping;
    OlapSort sort;
    OlapLimit limit;
    OlapSample sample;
    const struct OlapJoin* join;
  };
} OlapPlan;

// Result rows, valid until the next step. No thread of the job runs while the shim holds them.
typedef struct OlapRows {
  const OlapValue* values;
  int column_count;
  size_t row_count;
} OlapRows;

typedef enum OlapPruneCause {
  OLAP_PRUNED_BY_TIME,
  OLAP_PRUNED_BY_MIN_MAX,
  OLAP_PRUNED_BY_PARTITION,
  OLAP_PRUNED_BY_DICTIONARY,
  OLAP_PRUNED_BY_BLOOM,
  OLAP_PRUNED_BY_LIMIT,
  OLAP_PRUNE_CAUSES,
} OlapPruneCause;

// What EXPLAIN ANALYZE shows.
typedef struct OlapQueryStats {
  int64_t segments_total;
  int64_t segments_pruned[OLAP_PRUNE_CAUSES];
  int64_t segments_matched;
  int64_t star_tree_segments;  // that were answered from a tree
  int64_t star_tree_records;
  int64_t rows_passed;  // by the scan, so not those of a tree
  int64_t pages_skipped;
  int64_t entries_in_filter;
  int64_t entries_after_filter;
  int64_t encoded_bytes;            // of the pages that were decoded
  const char* const* indexes_used;  // such as "inverted(country)"; valid while the job is
  int indexes_used_count;
  int threads;
  int64_t peak_memory;
  int64_t spilled_bytes;
} OlapQueryStats;

// A job that runs the plan and hands out its result as OLAP_REQUEST_ROWS.
OLAP_API OlapJob* olap_query_start(const OlapPlan* plan, OlapError* error);
// For a job from olap_query_start that has ended or is waiting with rows.
OLAP_API bool olap_query_stats(OlapJob* job, OlapQueryStats* stats, OlapError* error);
