#include "engine/join/side_rows.h"

#include <algorithm>

#include "engine/numeric/numeric_text.h"
#include "engine/runtime/job.h"
#include "engine/values/vector.h"

namespace olap {

void SideRows::append(const OlapValue* values, size_t count) {
  values_.reserve((size_ + count) * width_);
  OlapValue* copies = values_.data() + (size_ * width_);
  std::copy_n(values, count * width_, copies);
  for (OlapValue& value : std::span(copies, count * width_)) {
    if (value.kind == OLAP_VALUE_BYTES) {
      value.data = text_.copy(bytes_of(value)).data();
      text_bytes_ += value.size;
      ++text_count_;
    }
  }
  size_ += count;
}

void SideRows::clear() {
  *this = SideRows(width_, key_count_);
}

uint32_t SideRows::set_null_keys_aside() {
  uint32_t keyed = 0;
  for (size_t number = 0; number < size_; ++number) {
    OlapValue* values = values_.data() + (number * width_);
    if (std::ranges::count(values, values + key_count_, OLAP_VALUE_NULL, &OlapValue::kind) == 0) {
      if (keyed != number) {
        std::swap_ranges(values, values + width_, values_.data() + (keyed * width_));
      }
      ++keyed;
    }
    if (number % kBatchRows == 0) {
      checkpoint();
    }
  }
  return keyed;
}

size_t SideRows::table_bytes() const {
  constexpr size_t kRowBytes = 12;
  constexpr size_t kValueBytes = sizeof(OlapValue) + 12;
  constexpr size_t kIndexBytes = 64;  // of a key in an index, or a text in a dictionary
  constexpr size_t kTextCopies = 3;
  const size_t indexes = std::max<size_t>(2 * key_count_, 1) - 1;
  return (size_ * (kRowBytes + (width_ * kValueBytes) + (indexes * kIndexBytes))) +
         (text_count_ * kIndexBytes) + (text_bytes_ * kTextCopies);
}

OlapValue canonical_key(OlapType type, OlapValue value) {
  if (value.kind == OLAP_VALUE_FLOAT) {
    value.real = value.real == 0 ? 0 : word_to_float(float_to_word(value.real));
  } else if (value.kind == OLAP_VALUE_BYTES && type == OLAP_NUMERIC) {
    value = bytes_value(canonical_numeric_text(bytes_of(value)));
    if (const std::optional<ScaledInteger> number = parse_scaled(bytes_of(value))) {
      value = word_value({.type = type, .form = Form::kDecimal, .scale = uint8_t(number->scale)},
                         number->unscaled);
    }
  }
  for (; value.kind == OLAP_VALUE_DECIMAL && value.scale > 0 && value.integer % 10 == 0;
       --value.scale) {
    value.integer /= 10;
  }
  return value;
}

}  // namespace olap
