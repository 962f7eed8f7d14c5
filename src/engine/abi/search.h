// Term indexes. The shim cuts values into terms, which are bytes, and restates filters as
// conditions on them. The engine keeps the rows of each term.
#pragma once

#include "engine/abi/segment.h"

// Asks for the terms of values of one column, NULL among them. The empty term marks a value that
// has no others and may pass any search.
typedef struct OlapExtractTerms {
  int column;
  OlapIndexKind index;
  const OlapValue* values;
  size_t value_count;
  // The shim's answer: value i has the terms from ends[i - 1] up to ends[i]. They may repeat.
  const OlapBytes* terms;
  const size_t* ends;
} OlapExtractTerms;

// The terms from `first` up to `end`, in byte order.
typedef struct OlapTermRange {
  OlapBytes first;
  OlapBytes end;
} OlapTermRange;

// Holds for a row that has a term in one of the ranges; or, if negated, in none.
typedef struct OlapTermClause {
  const OlapTermRange* ranges;
  int range_count;
  bool negated;
} OlapTermClause;

// All the clauses hold for a row for which an expression is true; if `exact`, for no other. Without
// clauses it only says that such an index might have served.
typedef struct OlapSearch {
  int column;
  OlapIndexKind index;
  const OlapTermClause* clauses;
  int clause_count;
  bool exact;
} OlapSearch;

// Places on a sphere, in degrees. Their cells are numbered so that near ones have near numbers.
typedef struct OlapPlace {
  double longitude;  // from -180 to 180
  double latitude;   // from -90 to 90
} OlapPlace;

enum { OLAP_CELL_BYTES = 5, OLAP_MAX_CELL_RANGES = 32 };

// Cells are below 2^(8 * OLAP_CELL_BYTES).
typedef struct OlapCellRange {
  uint64_t first;
  uint64_t last;
} OlapCellRange;

typedef struct OlapCovering {
  OlapCellRange ranges[OLAP_MAX_CELL_RANGES];
  int count;
} OlapCovering;

OLAP_API uint64_t olap_cell_of(OlapPlace place);
// Each gives the cells of all the places in a region, and some more.
OLAP_API bool olap_cover_circle(OlapPlace centre, double radians, OlapCovering* covering,
                                OlapError* error);
OLAP_API bool olap_cover_box(OlapPlace low, OlapPlace high, OlapCovering* covering,
                             OlapError* error);
