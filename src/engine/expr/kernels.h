// The loops under the expressions, compiled for each instruction set and chosen at run time.
//
// They may read and write up to kSimdPadding bytes past the end of an array. No output overlaps an
// input. Integers wrap around, and no value traps. *Flags* are bytes that are 0 or 1.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace olap {

// Integers of less than this magnitude are divided exactly as doubles.
inline constexpr int64_t kExactInDouble = int64_t{1} << 52;

struct Kernels {
  template <typename In, typename Out = In>
  using Unary = void (*)(const In* values, uint32_t size, Out* out);
  template <typename In, typename Out = In>
  using Binary = void (*)(const In* left, const In* right, uint32_t size, Out* out);

  void (*fill)(int64_t value, uint32_t size, int64_t* out);
  void (*affine)(const int64_t* words, int64_t factor, int64_t offset, uint32_t size, int64_t* out);
  Binary<int64_t> add, subtract, multiply;
  Binary<int64_t> divide_small;  // of magnitudes below kExactInDouble; rounds towards zero
  void (*select)(const uint8_t* flags, const int64_t* where_set, const int64_t* elsewhere,
                 uint32_t size, int64_t* out);
  // Adds `amount` to each of `sums` whose word is at least `from`.
  void (*add_from)(const int64_t* words, int64_t from, int64_t amount, uint32_t size,
                   int64_t* sums);

  Binary<double> add_floats, subtract_floats, multiply_floats, divide_floats;
  Unary<double> floor_floats, ceil_floats, round_floats, truncate_floats;
  void (*to_floats)(const int64_t* words, double divisor, uint32_t size, double* out);
  Unary<double, int64_t> float_ranks;  // words, but with one for both zeros
  // Flags the results that are not finite, or are 0 though neither operand is.
  void (*suspect_floats)(const double* left, const double* right, const double* results,
                         uint32_t size, uint8_t* out);

  // For min <= max.
  void (*words_within)(const int64_t* words, int64_t min, int64_t max, uint32_t size, uint8_t* out);
  void (*codes_within)(const uint32_t* codes, uint32_t min, uint32_t max, uint32_t size,
                       uint8_t* out);
  Binary<int64_t, uint8_t> less, equal;

  Binary<uint8_t> either, both, only_left;
  Unary<uint8_t> invert;
  Unary<uint8_t, int64_t> flags_to_words;
  Unary<uint8_t> pack_flags;  // into bits, the lowest first; pads the last byte arbitrarily
  // Flags the numbers for which bit `offset` + number is set.
  void (*test_bits)(const uint32_t* bits, uint32_t offset, const uint32_t* numbers, uint32_t size,
                    uint8_t* out);

  // word - base, but at most `last`; 0 where `nulls`, which may be nullptr, is set.
  void (*number_words)(const int64_t* words, const uint8_t* nulls, int64_t base, uint32_t last,
                       uint32_t size, uint32_t* out);
  // code + offset, but at most `last`; 0 stays 0.
  void (*shift_codes)(const uint32_t* codes, uint32_t offset, uint32_t last, uint32_t size,
                      uint32_t* out);

  bool (*is_ascii)(std::string_view text);  // reads nothing past the text
  // Changes the case of the 26 ASCII letters from `first` on.
  void (*change_case)(std::string_view text, char first, char* out);
  // The first match that starts from `begin` and ends by `end`, or `end`. `sought` is not empty.
  const char* (*find)(const char* begin, const char* end, std::string_view sought);
};

const Kernels& kernels();

}  // namespace olap
