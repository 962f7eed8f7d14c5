#include "engine/runtime/simd.h"

#include <gtest/gtest.h>

namespace olap {
namespace {

int64_t best_target(OlapSimd simd) {
  limit_simd(simd);
  const int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  return targets & -targets;
}

TEST(Simd, EachLimitPicksItsInstructions) {
  const int64_t widest = best_target(OLAP_SIMD_WIDEST);
  EXPECT_EQ(best_target(OLAP_SIMD_OFF), HWY_STATIC_TARGET);
  EXPECT_EQ(best_target(OLAP_SIMD_AVX2), std::max<int64_t>(widest, HWY_AVX2));
  EXPECT_EQ(best_target(OLAP_SIMD_WIDEST), widest);
}

}  // namespace
}  // namespace olap
