// Comparing a whole vector with one value of a sort key, in the widest SIMD that the processor has.
#pragma once

#include <cstdint>

#include "engine/values/shape.h"

namespace olap {

// Where a row stands in the result, by the keys compared so far.
namespace verdict {
inline constexpr uint8_t kAfter = 0;
inline constexpr uint8_t kBefore = 1;
inline constexpr uint8_t kTied = 2;
}  // namespace verdict

// The verdicts on words below, inside and above `tied`, which may be empty, and on NULL.
struct VerdictRule {
  WordRange tied;
  uint8_t below;
  uint8_t above;
  uint8_t null;
};

// Gives each row that is still tied the rule's verdict. `nulls` may be nullptr.
void judge_words(const int64_t* words, const uint8_t* nulls, uint32_t size, VerdictRule rule,
                 uint8_t* verdicts);
// The same for a code book's codes, of which 0 is NULL.
void judge_codes(const uint32_t* codes, uint32_t size, VerdictRule rule, uint8_t* verdicts);

struct VerdictCounts {
  uint32_t before;
  uint32_t tied;
};

// Of at most kBatchRows rows.
VerdictCounts count_verdicts(const uint8_t* verdicts, uint32_t size);

}  // namespace olap
