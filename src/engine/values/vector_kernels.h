// The loops behind vectors and code books, in the widest SIMD that the processor has.
#pragma once

#include <cstddef>
#include <cstdint>

namespace olap {

void floats_to_words(const double* floats, size_t size, int64_t* words);
void words_to_floats(const int64_t* words, size_t size, double* floats);

// Writes the positions of the flags that are not 0, and returns their count. May read and write
// kSimdPadding bytes too far.
size_t find_flags(const uint8_t* flags, size_t size, uint16_t* positions);

// numbers[i] = origin + codes[i] * step, wrapping around.
void scale_codes(const uint32_t* codes, size_t size, int64_t origin, uint64_t step,
                 int64_t* numbers);
void scale_codes(const uint64_t* codes, size_t size, int64_t origin, uint64_t step,
                 int64_t* numbers);

// nulls[i] = codes[i] == 0. True if any is.
bool flag_null_codes(const uint32_t* codes, size_t size, uint8_t* nulls);
bool flag_null_codes(const uint64_t* codes, size_t size, uint8_t* nulls);

// floats[i] = numbers[i] / divisor, rounded to float4 if `single`. The arrays may be the same.
void divide_numbers(const int64_t* numbers, size_t size, double divisor, bool single,
                    double* floats);

}  // namespace olap
