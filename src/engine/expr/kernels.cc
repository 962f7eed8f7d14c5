#include "engine/expr/kernels.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/expr/kernels.cc"
#include <hwy/foreach_target.h>
// The line above must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace olap::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int64_t kMagnitudeBits = std::numeric_limits<int64_t>::max();
constexpr auto kInfinityBits = std::bit_cast<int64_t>(std::numeric_limits<double>::infinity());

template <auto Operation, typename In, typename Out>
void unary(const In* values, uint32_t size, Out* HWY_RESTRICT out) {
  for (size_t i = 0; i < size; ++i) {
    out[i] = Operation(values[i]);
  }
}

template <auto Operation, typename In, typename Out>
void binary(const In* left, const In* right, uint32_t size, Out* HWY_RESTRICT out) {
  for (size_t i = 0; i < size; ++i) {
    out[i] = Operation(left[i], right[i]);
  }
}

template <typename T>
T sum(T left, T right) {
  return left + right;
}
template <typename T>
T difference(T left, T right) {
  return left - right;
}
template <typename T>
T product(T left, T right) {
  return left * right;
}
double quotient(double left, double right) {
  return left / right;
}
bool is_less(int64_t left, int64_t right) {
  return left < right;
}
bool is_equal(int64_t left, int64_t right) {
  return left == right;
}
uint8_t flag_or(uint8_t left, uint8_t right) {
  return left | right;
}
uint8_t flag_and(uint8_t left, uint8_t right) {
  return left & right;
}
uint8_t flag_and_not(uint8_t left, uint8_t right) {
  return left & (right ^ 1);
}
uint8_t flag_not(uint8_t flag) {
  return flag ^ 1;
}
int64_t flag_word(uint8_t flag) {
  return flag;
}
double float_floor(double value) {
  return std::floor(value);
}
double float_ceil(double value) {
  return std::ceil(value);
}
double float_round(double value) {
  return std::rint(value);
}
double float_truncate(double value) {
  return std::trunc(value);
}

int64_t float_rank(double value) {
  const auto bits = std::bit_cast<int64_t>(value);
  const int64_t magnitude = bits & kMagnitudeBits;
  const int64_t rank = bits < 0 ? -magnitude : magnitude;
  return magnitude > kInfinityBits ? kMagnitudeBits : rank;
}

void suspect_floats(const double* left, const double* right, const double* results, uint32_t size,
                    uint8_t* HWY_RESTRICT out) {
  const auto magnitude = [](double value) {
    return std::bit_cast<int64_t>(value) & kMagnitudeBits;
  };
  for (size_t i = 0; i < size; ++i) {
    const int64_t result = magnitude(results[i]);
    const int64_t least = std::min(magnitude(left[i]), magnitude(right[i]));
    out[i] = (result == 0 ? least : result - kInfinityBits + 1) > 0;
  }
}

void fill(int64_t value, uint32_t size, int64_t* out) {
  for (size_t i = 0; i < size; ++i) {
    out[i] = value;
  }
}

void affine(const int64_t* words, int64_t factor, int64_t offset, uint32_t size,
            int64_t* HWY_RESTRICT out) {
  for (size_t i = 0; i < size; ++i) {
    out[i] = words[i] * factor + offset;
  }
}

void divide_small(const int64_t* left, const int64_t* right, uint32_t size, int64_t* out) {
  const hn::CappedTag<int64_t, 8> integers;
  const hn::CappedTag<double, 8> floats;
  for (size_t i = 0; i < size; i += hn::Lanes(integers)) {
    const auto exact = hn::Div(hn::ConvertTo(floats, hn::LoadU(integers, left + i)),
                               hn::ConvertTo(floats, hn::LoadU(integers, right + i)));
    hn::StoreU(hn::ConvertTo(integers, exact), integers, out + i);
  }
}

void select(const uint8_t* flags, const int64_t* where_set, const int64_t* elsewhere, uint32_t size,
            int64_t* HWY_RESTRICT out) {
  for (size_t i = 0; i < size; ++i) {
    const int64_t mask = -static_cast<int64_t>(flags[i]);
    out[i] = (where_set[i] & mask) | (elsewhere[i] & ~mask);
  }
}

void add_from(const int64_t* words, int64_t from, int64_t amount, uint32_t size,
              int64_t* HWY_RESTRICT sums) {
  for (size_t i = 0; i < size; ++i) {
    sums[i] += words[i] >= from ? amount : 0;
  }
}

void to_floats(const int64_t* words, double divisor, uint32_t size, double* HWY_RESTRICT out) {
  for (size_t i = 0; i < size; ++i) {
    out[i] = static_cast<double>(words[i]) / divisor;
  }
}

template <typename T>
void within(const T* values, T min, T max, uint32_t size, uint8_t* HWY_RESTRICT out) {
  using Unsigned = std::make_unsigned_t<T>;
  const auto width = static_cast<Unsigned>(max - min);
  for (size_t i = 0; i < size; ++i) {
    out[i] = static_cast<Unsigned>(values[i] - min) <= width;
  }
}

void number_words(const int64_t* words, const uint8_t* nulls, int64_t base, uint32_t last,
                  uint32_t size, uint32_t* HWY_RESTRICT out) {
  for (size_t i = 0; i < size; ++i) {
    const auto number = static_cast<uint32_t>(words[i] - base);
    out[i] = number < last ? number : last;
  }
  if (nulls != nullptr) {
    for (size_t i = 0; i < size; ++i) {
      out[i] &= nulls[i] - 1U;
    }
  }
}

void shift_codes(const uint32_t* codes, uint32_t offset, uint32_t last, uint32_t size,
                 uint32_t* HWY_RESTRICT out) {
  for (size_t i = 0; i < size; ++i) {
    const uint32_t number = codes[i] == 0 ? 0 : codes[i] + offset;
    out[i] = number < last ? number : last;
  }
}

void pack_flags(const uint8_t* flags, uint32_t size, uint8_t* bits) {
  constexpr uint64_t kLowBits = 0x0101010101010101;
  constexpr uint64_t kGatherBits = 0x0102040810204080;
  for (size_t i = 0; i < size; i += 8) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, flags + i, sizeof bytes);
    bits[i / 8] = ((bytes & kLowBits) * kGatherBits) >> 56;
  }
}

void test_bits(const uint32_t* bits, uint32_t offset, const uint32_t* numbers, uint32_t size,
               uint8_t* HWY_RESTRICT out) {
  for (size_t i = 0; i < size; ++i) {
    const uint32_t bit = numbers[i] + offset;
    out[i] = (bits[static_cast<int32_t>(bit / 32)] >> (bit % 32)) & 1;
  }
}

bool is_ascii(std::string_view text) {
  uint8_t bits = 0;
  for (const char byte : text) {
    bits |= byte;
  }
  return bits < 0x80;
}

void change_case(std::string_view text, char first, char* HWY_RESTRICT out) {
  constexpr uint8_t kLetters = 26;
  constexpr char kCaseBit = 0x20;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_letter = static_cast<uint8_t>(text[i] - first) < kLetters;
    out[i] = static_cast<char>(text[i] ^ (is_letter ? kCaseBit : 0));
  }
}

// Compares in full only where the first, middle and last bytes match.
const char* find(const char* begin, const char* end, std::string_view sought) {
  const hn::CappedTag<uint8_t, 64> tag;
  const size_t lanes = hn::Lanes(tag);
  const size_t last = sought.size() - 1;
  const auto first_byte = hn::Set(tag, static_cast<uint8_t>(sought.front()));
  const auto middle_byte = hn::Set(tag, static_cast<uint8_t>(sought[last / 2]));
  const auto last_byte = hn::Set(tag, static_cast<uint8_t>(sought.back()));
  for (const char* at = begin; end - at > static_cast<ptrdiff_t>(last); at += lanes) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(at);
    const auto matches = hn::And(hn::And(hn::Eq(hn::LoadU(tag, bytes), first_byte),
                                         hn::Eq(hn::LoadU(tag, bytes + last / 2), middle_byte)),
                                 hn::Eq(hn::LoadU(tag, bytes + last), last_byte));
    if (hn::AllFalse(tag, matches)) {
      continue;
    }
    uint64_t bits = 0;
    hn::StoreMaskBits(tag, matches, reinterpret_cast<uint8_t*>(&bits));
    for (; bits != 0; bits &= bits - 1) {
      const char* start = at + std::countr_zero(bits);
      if (start + last < end && std::memcmp(start, sought.data(), sought.size()) == 0) {
        return start;
      }
    }
  }
  return end;
}

}  // namespace

const Kernels* table() {
  static constexpr Kernels kTable{
      .fill = fill,
      .affine = affine,
      .add = binary<sum<int64_t>>,
      .subtract = binary<difference<int64_t>>,
      .multiply = binary<product<int64_t>>,
      .divide_small = divide_small,
      .select = select,
      .add_from = add_from,
      .add_floats = binary<sum<double>>,
      .subtract_floats = binary<difference<double>>,
      .multiply_floats = binary<product<double>>,
      .divide_floats = binary<quotient>,
      .floor_floats = unary<float_floor>,
      .ceil_floats = unary<float_ceil>,
      .round_floats = unary<float_round>,
      .truncate_floats = unary<float_truncate>,
      .to_floats = to_floats,
      .float_ranks = unary<float_rank>,
      .suspect_floats = suspect_floats,
      .words_within = within<int64_t>,
      .codes_within = within<uint32_t>,
      .less = binary<is_less>,
      .equal = binary<is_equal>,
      .either = binary<flag_or>,
      .both = binary<flag_and>,
      .only_left = binary<flag_and_not>,
      .invert = unary<flag_not>,
      .flags_to_words = unary<flag_word>,
      .pack_flags = pack_flags,
      .test_bits = test_bits,
      .number_words = number_words,
      .shift_codes = shift_codes,
      .is_ascii = is_ascii,
      .change_case = change_case,
      .find = find,
  };
  return &kTable;
}

}  // namespace olap::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace olap {

HWY_EXPORT(table);

const Kernels& kernels() {
  return *HWY_DYNAMIC_DISPATCH(table)();
}

}  // namespace olap
#endif
