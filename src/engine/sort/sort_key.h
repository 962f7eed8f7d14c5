// The order of one column's values.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine/abi/query.h"
#include "engine/values/bytes_order.h"
#include "engine/values/shape.h"

namespace olap {

// One value of a key: its word or its bytes, as the column's form has it.
struct KeyValue {
  bool is_null = false;
  int64_t word = 0;
  std::string_view bytes{};
};

// Comparisons are negative if `left` comes first in the result, so they allow for the direction.
class SortKey {
 public:
  SortKey(const OlapSortKey& key, const Shape& shape)
      : key_(key), form_(shape.form), bytes_order_{shape.type, key.collation} {}

  [[nodiscard]] int column() const { return key_.column; }
  [[nodiscard]] bool descending() const { return key_.descending; }
  [[nodiscard]] bool nulls_first() const { return key_.nulls_first; }
  [[nodiscard]] bool has_words() const { return form_ != Form::kBytes; }
  [[nodiscard]] bool in_byte_order() const { return !has_words() && bytes_order_.is_bytewise(); }

  // The words of the values that equal this one: -0 and 0; 1.0 and 1.00.
  [[nodiscard]] WordRange equal_words(int64_t word) const {
    if (form_ == Form::kMixedDecimal) {
      return {word & ~kDisplayScaleMask, word | kDisplayScaleMask};
    }
    return form_ == Form::kFloat && canonical_word(form_, word) == 0
               ? WordRange{kNegativeZeroWord, 0}
               : WordRange{word, word};
  }

  // Numbers that ascend through the result. Equal values have equal ranks.
  [[nodiscard]] uint64_t rank(int64_t word) const {
    return directed(static_cast<uint64_t>(equal_words(word).min) ^ (uint64_t{1} << 63));
  }
  [[nodiscard]] uint64_t directed(uint64_t ascending) const {
    return key_.descending ? ~ascending : ascending;
  }

  [[nodiscard]] int compare(const KeyValue& left, const KeyValue& right) const {
    if (left.is_null || right.is_null) {
      const int order = static_cast<int>(left.is_null) - static_cast<int>(right.is_null);
      return key_.nulls_first ? -order : order;
    }
    if (!has_words()) {
      return key_.descending ? bytes_order_.compare(right.bytes, left.bytes)
                             : bytes_order_.compare(left.bytes, right.bytes);
    }
    return static_cast<int>(rank(left.word) > rank(right.word)) -
           static_cast<int>(rank(left.word) < rank(right.word));
  }

 private:
  OlapSortKey key_;
  Form form_;
  BytesOrder bytes_order_;
};

}  // namespace olap
