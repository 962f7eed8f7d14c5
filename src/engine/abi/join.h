// Joins of an operator's rows, the *input*, with rows that the shim supplies, the *side*.
#pragma once

#include "engine/abi/query.h"

// An input row and a side row *match* if their keys are equal and not NULL, and the conditions
// hold. A join yields the input's columns and then the side's; those of a missing row are NULL.
typedef enum OlapJoinKind {
  OLAP_JOIN_INNER,       // the pairs that match
  OLAP_JOIN_LEFT,        // those, and the input rows without a match
  OLAP_JOIN_RIGHT,       // those pairs, and the side rows without a match
  OLAP_JOIN_FULL,        // all three
  OLAP_JOIN_SEMI,        // one pair for each input row that has a match
  OLAP_JOIN_ANTI,        // the input rows without one
  OLAP_JOIN_RIGHT_SEMI,  // one pair for each side row that has a match
  OLAP_JOIN_RIGHT_ANTI,  // the side rows without one
  // Every input row, and a boolean column: SQL's `key IN (side)`, with its rules for NULL. The side
  // has one key and no other column, and there are no conditions.
  OLAP_JOIN_MARK,
} OlapJoinKind;

typedef struct OlapJoin {
  OlapJoinKind kind;
  int side;           // names it in requests
  int input_columns;  // any further ones are dropped
  // Each pairs with the side's key as in a comparison. Without keys, all rows have equal ones.
  OlapExprList keys;
  const OlapType* side_types;  // of the side's keys, and then of its columns
  int side_width;              // the count of both
  OlapExprList conditions;     // of the join's columns, in the order in which they are tested
} OlapJoin;

// Asks for more of a side's rows. A side is read to its end before another is asked for.
typedef struct OlapSideRows {
  int side;
  const OlapValue* values;  // the shim's answer
  size_t row_count;         // 0 at the end
} OlapSideRows;
