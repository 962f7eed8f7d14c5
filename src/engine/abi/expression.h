// Expressions, with PostgreSQL's meaning. Parameters and stable calls arrive as constants.
#pragma once

#include "engine/abi/value.h"

typedef enum OlapExprKind {
  OLAP_EXPR_INPUT,     // column `index` of the operator's input
  OLAP_EXPR_CONSTANT,  // `value`
  OLAP_EXPR_AND,
  OLAP_EXPR_OR,
  OLAP_EXPR_NOT,
  OLAP_EXPR_IS_NULL,
  // args[0] `comparison` args[1]. They have one type, or are both integers or both floats.
  OLAP_EXPR_COMPARE,
  // args[0] equals one of `list`, which may hold NULLs; the types pair as for a comparison.
  OLAP_EXPR_IN,
  OLAP_EXPR_CALL,  // PostgreSQL computes it from `args`: host function `index`
} OlapExprKind;

typedef enum OlapComparison {
  OLAP_EQUAL,
  OLAP_NOT_EQUAL,
  OLAP_LESS,
  OLAP_LESS_EQUAL,
  OLAP_GREATER,
  OLAP_GREATER_EQUAL,
} OlapComparison;

typedef struct OlapExpr {
  OlapExprKind kind;
  OlapType type;
  const struct OlapExpr* const* args;
  int arg_count;
  int index;
  OlapValue value;
  OlapComparison comparison;
  const OlapCollation* collation;  // NULL for byte order
  const OlapValue* list;
  int list_count;
} OlapExpr;

// Asks for a host function's value on each row of `arguments`.
typedef struct OlapEvaluate {
  int function;
  const OlapValue* arguments;
  int argument_count;
  size_t row_count;
  const OlapValue* results;  // the shim's answer
  // For a function that returns a set: row i has the results from ends[i - 1] up to ends[i].
  const size_t* ends;
} OlapEvaluate;
