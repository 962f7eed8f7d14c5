// Grouping's loops over whole arrays, in the widest SIMD that the processor has.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/values/shape.h"

namespace olap::group_kernels {

// No code is above `max_code`.
uint64_t sum_codes(const uint32_t* codes, size_t size, uint32_t max_code);
size_t count_nonzero_codes(const uint32_t* codes, size_t size);
// The least code that is not 0, or 0.
uint32_t least_nonzero_code(const uint32_t* codes, size_t size);
uint32_t greatest_code(const uint32_t* codes, size_t size);

// The sum of words[i] >> shift, wrapping around.
int64_t sum_words(const int64_t* words, size_t size, int shift);
// The same without wrapping, for at most 2^31 words.
Int128 sum_words_wide(const int64_t* words, size_t size, int shift);
// The greatest of (words[i] & mask) ^ flip, as unsigned numbers.
uint64_t greatest_word(const int64_t* words, size_t size, uint64_t mask, uint64_t flip);
double sum_floats(const double* floats, size_t size);

// numbers[i] = i * step.
void count_in_steps(uint32_t size, uint32_t step, uint32_t* numbers);

// offsets[i] = digits[i] * weight, or with `add` that plus what it was.
void place_digits(const uint32_t* digits, size_t size, uint32_t weight, bool add,
                  uint32_t* offsets);

size_t count_below(const int64_t* words, size_t size, int64_t bound);
// Returns how many it copied. May read and write kSimdPadding bytes too far.
size_t copy_within(const int64_t* words, size_t size, WordRange range, int64_t* out);

}  // namespace olap::group_kernels
