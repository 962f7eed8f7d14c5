// The instruction set that Highway picks for the kernels.
#pragma once

#include <hwy/targets.h>

#include "engine/abi/job.h"

namespace olap {

// Better targets have lower bits, and Highway keeps its baseline whatever is disabled.
inline void limit_simd(OlapSimd simd) {
  const int64_t wider = simd == OLAP_SIMD_AVX2 ? HWY_AVX2 - 1 : HWY_STATIC_TARGET - 1;
  hwy::DisableTargets(simd == OLAP_SIMD_WIDEST ? 0 : wider);
}

}  // namespace olap
