// PostgreSQL's order of the kBytes values of one type.
#pragma once

#include <new>
#include <string_view>

#include "engine/abi/value.h"
#include "engine/numeric/numeric_text.h"
#include "engine/runtime/job.h"

namespace olap {

struct BytesOrder {
  OlapType type;
  const OlapCollation* collation;  // of a text, or nullptr

  [[nodiscard]] bool is_bytewise() const { return type != OLAP_NUMERIC && collation == nullptr; }

  // Negative, 0 or positive. Calls checkpoint() where a batch of comparisons could take long.
  [[nodiscard]] int compare(std::string_view left, std::string_view right) const {
    constexpr size_t kLongBytes = 4096;
    if (collation != nullptr || left.size() > kLongBytes) {
      checkpoint();
    }
    if (type == OLAP_NUMERIC) {
      return compare_numeric_text(left, right);
    }
    if (collation == nullptr) {
      return left.compare(right);
    }
    if (left == right) {
      return 0;
    }
    const int order = collation->compare(collation->state, {left.data(), left.size()},
                                         {right.data(), right.size()});
    return order != OLAP_COMPARE_NO_MEMORY ? order : throw std::bad_alloc();
  }
};

}  // namespace olap
