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
  // args[0] equals one of `list`, which is not empty and may hold NULLs; the types pair as above.
  OLAP_EXPR_IN,
  OLAP_EXPR_CALL,  // PostgreSQL computes it from `args`: host function `index`
  // Pairs of a condition and its result, then the result for all other rows.
  OLAP_EXPR_CASE,
  OLAP_EXPR_COALESCE,
  OLAP_EXPR_NULL_IF,      // this and the next: two arguments that pair as for a comparison
  OLAP_EXPR_IS_DISTINCT,  // never NULL
  // The one of `args` that is OLAP_LESS or OLAP_GREATER than the others, of those that are not
  // NULL.
  OLAP_EXPR_EXTREME,
  // `function` of `args`, NULL if any of them is. Host function `index` computes the same, for the
  // values that the engine has no kernel for.
  OLAP_EXPR_FUNCTION,
  OLAP_EXPR_TIME_CALL,  // a call of one timestamp or timestamptz, about which `grain` tells more
} OlapExprKind;

// Each is PostgreSQL's function or operator of that name. Arguments in capitals are constants.
// The engine tells the groups apart by their order.
typedef enum OlapFunction {
  // Of two integers, two floats or two numerics; the first two also of a date, and days or a date.
  OLAP_ADD,
  OLAP_SUBTRACT,
  OLAP_MULTIPLY,
  OLAP_DIVIDE,
  OLAP_MODULO,
  // Of one number.
  OLAP_NEGATE,
  OLAP_ABS,
  OLAP_FLOOR,
  OLAP_CEIL,
  OLAP_ROUND,     // (number [, DIGITS])
  OLAP_TRUNCATE,  // (number [, DIGITS])
  OLAP_CAST,      // of a number or boolean to a number, or of an integer to text
  OLAP_FIT,       // (numeric, PRECISION, SCALE)
  // Of float8s.
  OLAP_SQRT,
  OLAP_EXP,
  OLAP_LN,
  OLAP_LOG10,
  OLAP_POWER,
  // Of a timestamp or timestamptz.
  OLAP_ADD_MICROSECONDS,  // (time, COUNT)
  OLAP_EPOCH,  // as a numeric or a float8; of two times, that of their difference as a numeric
  // Of text.
  OLAP_LIKE,  // (text, PATTERN), which does not end in a lone backslash
  OLAP_LENGTH,
  OLAP_STRPOS,      // (text, SOUGHT)
  OLAP_SUBSTRING,   // (text, START [, COUNT]), where COUNT is not negative
  OLAP_LEFT,        // (text, COUNT)
  OLAP_RIGHT,       // (text, COUNT)
  OLAP_SPLIT_PART,  // (text, DELIMITER, FIELD): a delimiter that is not empty, a field above 0
  OLAP_LOWER,
  OLAP_UPPER,
  OLAP_CONCATENATE,
} OlapFunction;

typedef enum OlapGrainResult {
  OLAP_GRAIN_CONSTANT,  // the call has one value in each grain
  OLAP_GRAIN_START,     // that value is the grain's start, unless a zone's offset changes nearby
  OLAP_GRAIN_SHIFTED,   // the call moves all times of a grain by one amount
} OlapGrainResult;

enum { OLAP_MAX_GRAIN_ZONES = 4 };

// Cuts time into grains, such that a call need be made for only one time in each. All numbers are
// microseconds. A zone is a set-returning host function of two timestamptz: for each period of one
// offset from the first to the second, it gives the period's start and its offset east of UTC.
typedef struct OlapGrain {
  OlapGrainResult result;
  int64_t width;  // cuts lie at phase + n * width
  int64_t phase;
  int64_t min;  // each time outside these two is a grain of its own
  int64_t max;
  int zones[OLAP_MAX_GRAIN_ZONES];
  int zone_count;
  // True: the cuts are in the local time of the one zone, and each of its periods starts a grain.
  // False: the width must be narrowed until it divides the phase, and the starts and offsets of all
  // the zones' periods.
  bool local;
  int64_t reach;     // the zones matter up to this far from the argument
  bool never_fails;  // for a time from `min` to `max`
} OlapGrain;

typedef enum OlapComparison {
  OLAP_EQUAL,
  OLAP_NOT_EQUAL,
  OLAP_LESS,
  OLAP_LESS_EQUAL,
  OLAP_GREATER,
  OLAP_GREATER_EQUAL,
} OlapComparison;

// The comparison that says the same with its operands swapped.
static inline OlapComparison olap_mirrored_comparison(OlapComparison comparison) {
  switch (comparison) {
    case OLAP_LESS:
      return OLAP_GREATER;
    case OLAP_LESS_EQUAL:
      return OLAP_GREATER_EQUAL;
    case OLAP_GREATER:
      return OLAP_LESS;
    case OLAP_GREATER_EQUAL:
      return OLAP_LESS_EQUAL;
    default:
      return comparison;
  }
}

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
  OlapFunction function;
  bool utf8;        // of a text function: characters are UTF-8 sequences, and not bytes
  bool ascii_case;  // of OLAP_LOWER and OLAP_UPPER: no letter outside ASCII changes either
  const OlapGrain* grain;
  // Of a call of one date or time that gives a numeric, if `whole_max` is not 0: for a finite
  // argument, it gives an integer within these, of scale 0.
  int64_t whole_min;
  int64_t whole_max;
  bool implied;                     // of a scan's filter: it follows from the others
  const struct OlapSearch* search;  // within a scan's filter: what a term index knows of it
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
  bool failed;  // the shim's answer, in place of results, if it has caught the function's error
} OlapEvaluate;
