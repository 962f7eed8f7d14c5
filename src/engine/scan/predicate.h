// A scan's filters, as far as they set columns against constants.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/abi/query.h"
#include "engine/abi/search.h"
#include "engine/scan/value_set.h"

namespace olap {

// Says which rows make a filter true; false and NULL are alike. It has no NOT: that is pushed down
// into the sets. An AND of nothing is always true, and an OR of nothing never.
struct Predicate {
  enum class Kind : uint8_t { kAnd, kOr, kColumn, kSearch };

  Kind kind = Kind::kAnd;
  int column = -1;
  ValueSet values;
  // The columns' sets come first, one for each. None has its parent's kind.
  std::vector<Predicate> children;
  const OlapSearch* search = nullptr;
};

struct TranslatedFilter {
  // False if the predicate's sets do not decide it.
  bool complete = true;
  // False if its sets and its searches together do not.
  bool complete_with_indexes = true;
  // The columns of its searches, and of its sets that a segment may hold as bytes. Where such a
  // column is unchecked, every filter that names it must be evaluated as an expression.
  std::vector<int> columns;
};

struct Translation {
  // Holds for every row that passes all the filters; and for no other, if they are complete.
  Predicate predicate;
  std::vector<TranslatedFilter> filters;
};

Translation translate_filters(const OlapScan& scan);

}  // namespace olap
