#include "engine/write/column_buffer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "engine/numeric/numeric_text.h"
#include "engine/runtime/error.h"
#include "engine/segment/column.h"
#include "engine/write/cancellable_loop.h"

namespace olap {
namespace {

// A tag is one of these, or else a numeric's scale, or else 0.
constexpr uint8_t kNullTag = 0xff;
constexpr uint8_t kTextTag = 0xfe;  // a numeric whose word is an id of the pool

// Strings are hashed this many at a time, so that their slots are fetched together.
constexpr size_t kHashGroup = 32;
constexpr size_t kTextCompressionRatio = 3;

OlapValue decimal_value(int64_t unscaled, uint8_t scale) {
  return word_value({.type = OLAP_NUMERIC, .form = Form::kDecimal, .scale = scale}, unscaled);
}

template <typename T>
void reorder(GrowingArray<T>& array, std::span<const uint32_t> order) {
  if (array.data() != nullptr && !order.empty()) {
    GrowingArray<T> ordered;
    ordered.reserve(0, order.size());
    for_each_index(order.size(), [&](size_t row) { ordered[row] = array[order[row]]; });
    array = std::move(ordered);
  }
}

Shape shape_of_numerics(const int64_t* words, std::span<const uint8_t> tags) {
  std::array<WordRange, kNullTag + 1> ranges;
  ranges.fill({WordRange{}.max, WordRange{}.min});
  for_each_index(tags.size(), [&](size_t row) {
    WordRange& range = ranges[tags[row]];
    range = {std::min(range.min, words[row]), std::max(range.max, words[row])};
  });
  if (!ranges[kTextTag].empty()) {
    return widest_shape(OLAP_NUMERIC);
  }
  Shape shape = shape_of(OLAP_NUMERIC, OlapValue{});
  for (uint8_t scale = 0; scale <= OLAP_MAX_DECIMAL_SCALE; ++scale) {
    if (!ranges[scale].empty()) {
      shape = unite(shape, {OLAP_NUMERIC, Form::kDecimal, scale, false, ranges[scale]});
    }
  }
  return shape;
}

}  // namespace

ColumnBuffer::ColumnBuffer(const OlapColumn& definition)
    : definition_(&definition),
      widest_(widest_shape(definition.type)),
      holds_strings_(widest_.form == Form::kBytes && definition.type != OLAP_NUMERIC) {}

void ColumnBuffer::append(size_t first_row, const OlapValue* values, size_t stride, size_t count) {
  if (holds_strings_) {
    ids_.reserve(first_row, first_row + count);
    for (size_t done = 0; done < count; done += kHashGroup) {
      checkpoint();
      append_strings(first_row + done, values + done * stride, stride,
                     std::min(kHashGroup, count - done));
    }
    return;
  }
  words_.reserve(first_row, first_row + count);
  tags_.reserve(first_row, first_row + count);
  for (size_t i = 0; i < count; ++i) {
    set_word(first_row + i, values[i * stride]);
  }
}

void ColumnBuffer::append_strings(size_t first_row, const OlapValue* values, size_t stride,
                                  size_t count) {
  std::array<uint32_t, kHashGroup> hashes{};
  for (size_t i = 0; i < count; ++i) {
    if (const OlapValue& value = values[i * stride]; value.kind != OLAP_VALUE_NULL) {
      check_bytes(value);
      hashes[i] = strings_.prepare(bytes_of(value));
    }
  }
  for (size_t i = 0; i < count; ++i) {
    const OlapValue& value = values[i * stride];
    ids_[first_row + i] =
        value.kind == OLAP_VALUE_NULL ? 0 : strings_.intern(bytes_of(value), hashes[i]);
  }
}

inline void ColumnBuffer::set_word(size_t row, const OlapValue& value) {
  int64_t word = value.integer;
  uint8_t tag = 0;
  if (value.kind == OLAP_VALUE_NULL) {
    words_[row] = 0;
    tags_[row] = kNullTag;
    return;
  }
  if (widest_.form == Form::kInteger) {
    if (value.kind != OLAP_VALUE_INTEGER || word < widest_.range.min || word > widest_.range.max) {
      refuse();
    }
  } else if (widest_.form == Form::kFloat) {
    if (value.kind != OLAP_VALUE_FLOAT) {
      refuse();
    }
    word =
        float_to_word(widest_.type == OLAP_FLOAT32 ? static_cast<float>(value.real) : value.real);
  } else if (value.kind == OLAP_VALUE_DECIMAL && value.scale <= OLAP_MAX_DECIMAL_SCALE) {
    tag = value.scale;
  } else {
    check_bytes(value);
    word = strings_.intern(bytes_of(value));
    tag = kTextTag;
  }
  seen_ = {std::min(seen_.min, word), std::max(seen_.max, word)};
  words_[row] = word;
  tags_[row] = tag;
}

void ColumnBuffer::check_bytes(const OlapValue& value) const {
  if (value.kind != OLAP_VALUE_BYTES || (widest_.type == OLAP_UUID && value.size != kUuidBytes)) {
    refuse();
  }
  if (value.size > OLAP_MAX_VALUE_BYTES) {
    throw Error(sqlstate::kProgramLimit,
                std::string("a value of column \"") + definition_->name + "\" has " +
                    std::to_string(value.size) + " bytes, and the limit is " +
                    std::to_string(OLAP_MAX_VALUE_BYTES),
                "Keep larger values in an ordinary table.");
  }
}

void ColumnBuffer::refuse() const {
  throw Error(sqlstate::kInternal,
              std::string("a value does not fit the type of column \"") + definition_->name + '"');
}

size_t ColumnBuffer::memory(size_t rows) const {
  const size_t row_bytes = holds_strings_ ? sizeof(uint32_t) : sizeof(int64_t) + sizeof(uint8_t);
  return rows * row_bytes + strings_.memory();
}

size_t ColumnBuffer::estimate_stored_bytes(size_t rows) const {
  const uint64_t span = seen_.empty() ? strings_.size() : seen_.max - seen_.min;
  const size_t bits =
      std::min<size_t>(std::bit_width(span), widest_.type == OLAP_FLOAT32 ? 32 : 64);
  return rows * bits / 8 + strings_.text_bytes() / kTextCompressionRatio;
}

CodedColumn ColumnBuffer::take_codes(uint32_t rows, std::span<const uint32_t> order,
                                     Coding coding) {
  reorder(ids_, order);
  reorder(words_, order);
  reorder(tags_, order);
  CodedColumn coded;
  if (holds_strings_) {
    coded = code_strings(widest_.type, strings_, {ids_.data(), rows}, coding);
  } else if (widest_.type == OLAP_NUMERIC) {
    coded = code_numerics(rows, coding);
  } else {
    coded = code_words(widest_, words_.release(), {tags_.data(), rows}, coding.encoding);
  }
  *this = ColumnBuffer(*definition_);
  return coded;
}

CodedColumn ColumnBuffer::code_numerics(uint32_t rows, Coding coding) {
  const Shape shape = shape_of_numerics(words_.data(), {tags_.data(), rows});
  if (shape.form == Form::kBytes) {
    return code_numerics_as_text(rows, coding);
  }
  for_each_index(rows, [&](size_t row) {
    const bool is_null = tags_[row] == kNullTag;
    if (shape.form == Form::kMixedDecimal && !is_null) {
      words_[row] = word_of(shape, decimal_value(words_[row], tags_[row]));
    }
    tags_[row] = is_null ? 1 : 0;
  });
  return code_words(shape, words_.release(), {tags_.data(), rows}, coding.encoding);
}

CodedColumn ColumnBuffer::code_numerics_as_text(uint32_t rows, Coding coding) {
  ids_.reserve(0, rows);
  for_each_index(rows, [&](size_t row) {
    if (tags_[row] == kNullTag || tags_[row] == kTextTag) {
      ids_[row] = words_[row];
    } else {
      std::array<char, kMaxScaledText> text{};
      const size_t size = write_numeric_text(words_[row], tags_[row], text.data());
      ids_[row] = strings_.intern({text.data(), size});
    }
  });
  return code_strings(OLAP_NUMERIC, strings_, {ids_.data(), rows}, coding);
}

}  // namespace olap
