#include "engine/sketch/value_hash.h"

#include <xxhash.h>

#include <optional>

#include "engine/numeric/numeric_text.h"

namespace olap {
namespace {

// SplitMix64's output function: a bijection, so distinct words have distinct hashes.
uint64_t hash_word(uint64_t word) {
  word += 0x9e3779b97f4a7c15;
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
  word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
  return word ^ (word >> 31);
}

uint64_t hash_float(double value) {
  return hash_word(value == 0 ? 0 : float_to_word(value));
}

uint64_t hash_decimal(int64_t unscaled, int scale) {
  for (; scale > 0 && unscaled % 10 == 0; --scale) {
    unscaled /= 10;
  }
  constexpr uint64_t kScaleStride = 0xd1b54a32d192ed03;
  return hash_word(unscaled + scale * kScaleStride);
}

uint64_t hash_bytes(OlapType type, std::string_view bytes) {
  if (type == OLAP_NUMERIC) {
    bytes = canonical_numeric_text(bytes);
    if (const std::optional<ScaledInteger> number = parse_scaled(bytes)) {
      return hash_decimal(number->unscaled, number->scale);
    }
  }
  return XXH3_64bits(bytes.data(), bytes.size());
}

template <typename Value, typename Hash>
void hash_each(const Value* values, uint32_t size, uint64_t* out, Hash hash) {
  for (uint32_t row = 0; row < size; ++row) {
    out[row] = hash(values[row]);
  }
}

}  // namespace

uint64_t sketch_hash(OlapType type, const OlapValue& value) {
  switch (value.kind) {
    case OLAP_VALUE_FLOAT:
      return hash_float(value.real);
    case OLAP_VALUE_DECIMAL:
      return hash_decimal(value.integer, value.scale);
    case OLAP_VALUE_BYTES:
      return hash_bytes(type, bytes_of(value));
    default:
      return hash_word(value.integer);
  }
}

void sketch_hashes(const Vector& vector, const Shape& shape, uint32_t size, uint64_t* out) {
  const int scale = shape.scale;
  switch (shape.form) {
    case Form::kInteger:
      return hash_each(vector.words(), size, out, [](int64_t word) { return hash_word(word); });
    case Form::kFloat:
      return hash_each(vector.floats(), size, out, [](double value) { return hash_float(value); });
    case Form::kDecimal:
      return hash_each(vector.words(), size, out,
                       [scale](int64_t word) { return hash_decimal(word, scale); });
    case Form::kMixedDecimal:
      return hash_each(vector.words(), size, out, [scale](int64_t word) {
        return hash_decimal(word >> kDisplayScaleBits, scale);
      });
    case Form::kBytes:
      return hash_each(vector.bytes(), size, out,
                       [&](std::string_view bytes) { return hash_bytes(shape.type, bytes); });
  }
}

}  // namespace olap
