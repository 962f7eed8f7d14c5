// The loops of a join, in the widest SIMD that the processor has.
#pragma once

#include <cstddef>
#include <cstdint>

namespace olap::join_kernels {

// offsets[i] = words[i] - min, or `span` for a word that is not among the `span` from `min` on.
void offsets_from(const int64_t* words, size_t size, int64_t min, uint32_t span, uint32_t* offsets);

// found[i] = table[indexes[i]]. The indexes are below 2^31, and the two arrays may be the same.
void look_up(const uint32_t* table, const uint32_t* indexes, size_t size, uint32_t* found);

// flags[i] = bit indexes[i] of `bits`.
void test_bits(const uint32_t* bits, const uint32_t* indexes, size_t size, uint8_t* flags);

}  // namespace olap::join_kernels
