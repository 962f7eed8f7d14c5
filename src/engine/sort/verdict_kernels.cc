// Plain loops: Highway compiles this file once per target, and the compiler vectorises them.
#include "engine/sort/verdict_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/sort/verdict_kernels.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace olap::HWY_NAMESPACE {

template <typename Word, typename IsNull>
HWY_INLINE void judge(const Word* HWY_RESTRICT words, size_t size, VerdictRule rule,
                      uint8_t* HWY_RESTRICT verdicts, IsNull is_null) {
  for (size_t i = 0; i < size; ++i) {
    uint8_t result = verdict::kTied;
    result = words[i] < rule.tied.min ? rule.below : result;
    result = words[i] > rule.tied.max ? rule.above : result;
    result = is_null(i) ? rule.null : result;
    verdicts[i] = verdicts[i] == verdict::kTied ? result : verdicts[i];
  }
}

void judge_words(const int64_t* words, const uint8_t* nulls, uint32_t size, VerdictRule rule,
                 uint8_t* verdicts) {
  if (nulls == nullptr) {
    judge(words, size, rule, verdicts, [](size_t /*row*/) { return false; });
  } else {
    judge(words, size, rule, verdicts, [nulls](size_t row) { return nulls[row] != 0; });
  }
}

void judge_codes(const uint32_t* codes, uint32_t size, VerdictRule rule, uint8_t* verdicts) {
  judge(codes, size, rule, verdicts, [codes](size_t row) { return codes[row] == 0; });
}

VerdictCounts count_verdicts(const uint8_t* verdicts, uint32_t size) {
  uint16_t before = 0;
  uint16_t twice_tied = 0;
  for (size_t i = 0; i < size; ++i) {
    before += verdicts[i] & verdict::kBefore;
    twice_tied += verdicts[i] & verdict::kTied;
  }
  return {before, twice_tied / 2U};
}

}  // namespace olap::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace olap {

HWY_EXPORT(judge_words);
HWY_EXPORT(judge_codes);
HWY_EXPORT(count_verdicts);

void judge_words(const int64_t* words, const uint8_t* nulls, uint32_t size, VerdictRule rule,
                 uint8_t* verdicts) {
  HWY_DYNAMIC_DISPATCH(judge_words)(words, nulls, size, rule, verdicts);
}

void judge_codes(const uint32_t* codes, uint32_t size, VerdictRule rule, uint8_t* verdicts) {
  HWY_DYNAMIC_DISPATCH(judge_codes)(codes, size, rule, verdicts);
}

VerdictCounts count_verdicts(const uint8_t* verdicts, uint32_t size) {
  return HWY_DYNAMIC_DISPATCH(count_verdicts)(verdicts, size);
}

}  // namespace olap
#endif
