// Where a constant lies among the words of a shape, or among the codes of a book.
#pragma once

#include "engine/abi/expression.h"
#include "engine/values/code_book.h"

namespace olap {

// Those that equal the constant. If none does, `last` is `first` - 1.
struct EqualRun {
  Int128 first;  // the least that is not less
  Int128 last;   // the greatest that is not greater

  // Those for which `x comparison constant` holds; for OLAP_NOT_EQUAL, those for which it fails.
  [[nodiscard]] WordRange range(OlapComparison comparison) const;
};

// For a constant that is not NULL, and a shape that has words.
EqualRun equal_words(const Shape& shape, const OlapValue& constant);

// For an ordered book of anything but numerics as bytes.
EqualRun equal_codes(const CodeBook& book, const OlapValue& constant);

}  // namespace olap
