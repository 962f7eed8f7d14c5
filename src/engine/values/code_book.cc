#include "engine/values/code_book.h"

#include <algorithm>

#include "engine/values/vector_kernels.h"

namespace olap {
namespace {

// The first code from 1 on for which `is_less` is false, or max_code + 1.
template <typename IsLess>
uint64_t first_code_not_less(uint64_t max_code, const IsLess& is_less) {
  uint64_t last_less = 0;
  for (uint64_t remaining = max_code; remaining > 0;) {
    const uint64_t half = remaining - remaining / 2;
    if (is_less(last_less + half)) {
      last_less += half;
      remaining -= half;
    } else {
      remaining = half - 1;
    }
  }
  return last_less + 1;
}

template <typename Code>
const void* decode_values(const CodeBook& book, std::span<const Code> codes, Arena& arena) {
  const size_t size = codes.size();
  if (book.kind == CodeBook::Kind::kBytes) {
    auto* texts = arena.allocate<std::string_view>(size);
    for (size_t i = 0; i < size; ++i) {
      texts[i] = book.bytes(codes[i]);
    }
    return texts;
  }
  auto* numbers = arena.allocate<int64_t>(size);
  if (book.kind == CodeBook::Kind::kLinear) {
    scale_codes(codes.data(), size, book.base - static_cast<int64_t>(book.step), book.step,
                numbers);
  } else {
    for (size_t i = 0; i < size; ++i) {
      numbers[i] = book.numbers[codes[i]];
    }
  }
  auto* floats = reinterpret_cast<double*>(numbers);
  if (book.divisor == CodeBook::kSingleBits) {
    std::transform(numbers, numbers + size, floats, number_to_single);
  } else if (book.divisor != 0) {
    divide_numbers(numbers, size, book.divisor, book.shape.type == OLAP_FLOAT32, floats);
  } else if (book.shape.form == Form::kFloat) {
    words_to_floats(numbers, size, floats);
  }
  return numbers;
}

template <typename Code>
Vector decode_codes(const CodeBook& book, std::span<const Code> codes, const Shape& as,
                    Arena& arena) {
  const auto size = static_cast<uint32_t>(codes.size());
  Vector vector{decode_values(book, codes, arena)};
  if (book.shape.nullable) {
    auto* nulls = arena.allocate<uint8_t>(size);
    vector.nulls = flag_null_codes(codes.data(), size, nulls) ? nulls : nullptr;
  }
  return widen(vector, book.shape, as, size, arena);
}

}  // namespace

int64_t CodeBook::word(uint64_t code) const {
  const int64_t number =
      kind == Kind::kLinear ? base + static_cast<int64_t>((code - 1) * step) : numbers[code];
  if (divisor == 0) {
    return number;
  }
  if (divisor == kSingleBits) {
    return float_to_word(number_to_single(number));
  }
  const double value = static_cast<double>(number) / divisor;
  return float_to_word(shape.type == OLAP_FLOAT32 ? static_cast<float>(value) : value);
}

uint64_t CodeBook::lower_bound(int64_t word) const {
  if (kind != Kind::kLinear || divisor != 0) {
    return first_code_not_less(max_code, [&](uint64_t code) { return this->word(code) < word; });
  }
  if (word <= base || max_code == 0) {
    return 1;
  }
  const uint64_t codes_less = (static_cast<uint64_t>(word - base) - 1) / step + 1;
  return (codes_less < max_code ? codes_less : max_code) + 1;
}

uint64_t CodeBook::lower_bound(std::string_view bytes) const {
  return first_code_not_less(max_code, [&](uint64_t code) { return this->bytes(code) < bytes; });
}

Vector CodeBook::decode(std::span<const uint32_t> codes, const Shape& as, Arena& arena) const {
  return decode_codes(*this, codes, as, arena);
}

Vector CodeBook::decode(std::span<const uint64_t> codes, const Shape& as, Arena& arena) const {
  return decode_codes(*this, codes, as, arena);
}

}  // namespace olap
