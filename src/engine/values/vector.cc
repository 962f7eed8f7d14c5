#include "engine/values/vector.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/numeric/numeric_text.h"
#include "engine/values/vector_kernels.h"

namespace olap {
namespace {

// A decimal as PostgreSQL prints it.
std::string_view print_decimal(const OlapValue& value, Arena& arena) {
  std::array<char, kMaxScaledText> text{};
  return arena.copy({text.data(), write_numeric_text(value.integer, value.scale, text.data())});
}

std::string_view copy_bytes(const OlapValue& value, Arena& arena) {
  if (value.kind == OLAP_VALUE_NULL) {
    return {};
  }
  return value.kind == OLAP_VALUE_DECIMAL ? print_decimal(value, arena)
                                          : arena.copy(bytes_of(value));
}

template <typename T>
const T* repeat(T value, uint32_t size, Arena& arena) {
  T* out = arena.allocate<T>(size);
  std::fill_n(out, size, value);
  return out;
}

// What a float's vector holds, or else the word.
int64_t bits_of(const Shape& shape, const OlapValue& value) {
  return shape.form == Form::kFloat ? std::bit_cast<int64_t>(value.real) : word_of(shape, value);
}

}  // namespace

const int64_t* to_words(const Vector& vector, const Shape& shape, uint32_t size, Arena& arena) {
  if (shape.form != Form::kFloat) {
    return vector.words();
  }
  auto* words = arena.allocate<int64_t>(size);
  floats_to_words(vector.floats(), size, words);
  return words;
}

Vector from_words(const int64_t* words, const uint8_t* nulls, const Shape& shape, uint32_t size,
                  Arena& arena) {
  if (shape.form != Form::kFloat) {
    return {words, nulls};
  }
  auto* floats = arena.allocate<double>(size);
  words_to_floats(words, size, floats);
  return {floats, nulls};
}

Vector gather(const Vector& vector, Form form, Positions positions, Arena& arena) {
  const uint8_t* nulls =
      vector.nulls != nullptr ? gather_array(vector.nulls, positions, arena) : nullptr;
  if (form == Form::kBytes) {
    return {gather_array(vector.bytes(), positions, arena), nulls};
  }
  return {gather_array(vector.words(), positions, arena), nulls};
}

Vector widen(const Vector& vector, const Shape& from, const Shape& to, uint32_t size,
             Arena& arena) {
  if (from.same_form(to)) {
    return vector;
  }
  if (from.form != Form::kBytes && to.form == Form::kBytes) {
    auto* texts = arena.allocate<std::string_view>(size);
    for (uint32_t row = 0; row < size; ++row) {
      texts[row] = vector.is_null(row)
                       ? std::string_view()
                       : print_decimal(word_value(from, vector.words()[row]), arena);
    }
    return {texts, vector.nulls};
  }
  if (from.form == Form::kBytes || from.range.empty()) {
    return broadcast(OlapValue{}, to, size, arena);
  }
  auto* words = arena.allocate<int64_t>(size);
  const int64_t factor = power_of_ten(to.scale - from.scale);
  const bool mixed = from.form == Form::kMixedDecimal;
  for (uint32_t row = 0; row < size; ++row) {
    const int64_t word = vector.words()[row];
    words[row] = mixed ? mixed_word((word >> kDisplayScaleBits) * factor,
                                    static_cast<int>(word & kDisplayScaleMask))
                       : mixed_word(word * factor, from.scale);
  }
  return {words, vector.nulls};
}

Vector broadcast(const OlapValue& value, const Shape& shape, uint32_t size, Arena& arena) {
  const bool is_null = value.kind == OLAP_VALUE_NULL;
  const uint8_t* nulls = is_null ? repeat<uint8_t>(1, size, arena) : nullptr;
  if (shape.form == Form::kBytes) {
    return {repeat(copy_bytes(value, arena), size, arena), nulls};
  }
  return {repeat(is_null ? 0 : bits_of(shape, value), size, arena), nulls};
}

Positions positions_of(const uint8_t* flags, uint32_t size, Arena& arena) {
  auto* positions = arena.allocate<uint16_t>(size);
  return {positions, find_flags(flags, size, positions)};
}

void to_values(const Vector& vector, const Shape& shape, uint32_t size, OlapValue* out,
               size_t stride) {
  const auto fill = [=](auto value_of) {
    for (uint32_t row = 0; row < size; ++row) {
      out[row * stride] = vector.is_null(row) ? OlapValue{} : value_of(row);
    }
  };
  if (shape.form == Form::kBytes) {
    fill([=](uint32_t row) { return bytes_value(vector.bytes()[row]); });
  } else if (shape.form == Form::kMixedDecimal) {
    fill([&](uint32_t row) { return word_value(shape, vector.words()[row]); });
  } else {
    // The rest differ only in their eight bytes, be they a word or a float.
    fill([=, pattern = word_value(shape, 0)](uint32_t row) {
      OlapValue value = pattern;
      std::memcpy(&value.integer, static_cast<const int64_t*>(vector.values) + row,
                  sizeof(int64_t));
      return value;
    });
  }
}

Vector from_values(const OlapValue* values, size_t stride, const Shape& shape, uint32_t size,
                   Arena& arena) {
  auto* nulls = arena.allocate<uint8_t>(size);
  bool any_null = false;
  for (uint32_t row = 0; row < size; ++row) {
    nulls[row] = values[row * stride].kind == OLAP_VALUE_NULL ? 1 : 0;
    any_null |= nulls[row] != 0;
  }
  if (shape.form == Form::kBytes) {
    auto* texts = arena.allocate<std::string_view>(size);
    for (uint32_t row = 0; row < size; ++row) {
      texts[row] = copy_bytes(values[row * stride], arena);
    }
    return {texts, any_null ? nulls : nullptr};
  }
  auto* numbers = arena.allocate<int64_t>(size);
  for (uint32_t row = 0; row < size; ++row) {
    numbers[row] = nulls[row] != 0 ? 0 : bits_of(shape, values[row * stride]);
  }
  return {numbers, any_null ? nulls : nullptr};
}

}  // namespace olap
