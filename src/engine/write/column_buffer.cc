#include "engine/write/column_buffer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "engine/numeric/numeric_text.h"
#include "engine/runtime/error.h"
#include "engine/segment/cancellable_loop.h"
#include "engine/segment/column.h"

namespace olap {
namespace {

// A tag is one of these, or else a numeric's scale, or else 0.
constexpr uint8_t kNullTag = 0xff;
constexpr uint8_t kTextTag = 0xfe;  // a numeric whose word is an id of the pool

constexpr size_t kTextCompressionRatio = 3;

OlapValue decimal_value(int64_t unscaled, uint8_t scale) {
  return word_value({.type = OLAP_NUMERIC, .form = Form::kDecimal, .scale = scale}, unscaled);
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

template <typename Item>
void close_gaps(Item* items, std::span<const uint8_t> removed) {
  size_t kept = 0;
  for_each_index(removed.size(), [&](size_t row) {
    items[kept] = items[row];
    kept += removed[row] == 0 ? 1 : 0;
  });
}

}  // namespace

ColumnBuffer::ColumnBuffer(const OlapColumn& definition)
    : definition_(&definition),
      widest_(widest_shape(definition.type)),
      holds_strings_(widest_.form == Form::kBytes && definition.type != OLAP_NUMERIC) {}

void ColumnBuffer::append(size_t first_row, const OlapValue* values, size_t stride, size_t count) {
  if (holds_strings_) {
    ids_.reserve(first_row + count);
    for (size_t done = 0; done < count; done += StringPool::kGroupSize) {
      checkpoint();
      append_strings(first_row + done, values + done * stride, stride,
                     std::min(StringPool::kGroupSize, count - done));
    }
    return;
  }
  words_.reserve(first_row + count);
  tags_.reserve(first_row + count);
  const std::span words(words_.data() + first_row, count);
  const std::span tags(tags_.data() + first_row, count);
  WordRange seen = seen_;
  for (size_t i = 0; i < count; ++i) {
    const auto [word, tag] = to_word(values[i * stride]);
    words[i] = word;
    tags[i] = tag;
    if (tag != kNullTag) {
      seen = {std::min(seen.min, word), std::max(seen.max, word)};
    }
  }
  seen_ = seen;
}

void ColumnBuffer::append_strings(size_t first_row, const OlapValue* values, size_t stride,
                                  size_t count) {
  std::array<std::string_view, StringPool::kGroupSize> texts;
  size_t text_count = 0;
  for (size_t i = 0; i < count; ++i) {
    if (const OlapValue& value = values[i * stride]; value.kind != OLAP_VALUE_NULL) {
      check_bytes(value);
      texts[text_count++] = bytes_of(value);
    }
  }
  std::array<uint32_t, StringPool::kGroupSize> ids;
  strings_.intern({texts.data(), text_count}, ids.data());
  for (size_t i = 0, next = 0; i < count; ++i) {
    ids_[first_row + i] = values[i * stride].kind == OLAP_VALUE_NULL ? 0 : ids[next++];
  }
}

inline std::pair<int64_t, uint8_t> ColumnBuffer::to_word(const OlapValue& value) {
  if (value.kind == OLAP_VALUE_INTEGER && widest_.form == Form::kInteger &&
      value.integer >= widest_.range.min && value.integer <= widest_.range.max) {
    return {value.integer, 0};
  }
  if (value.kind == OLAP_VALUE_NULL) {
    return {0, kNullTag};
  }
  if (value.kind == OLAP_VALUE_FLOAT && widest_.form == Form::kFloat) {
    const bool single = widest_.type == OLAP_FLOAT32;
    return {float_to_word(single ? static_cast<float>(value.real) : value.real), 0};
  }
  if (widest_.type != OLAP_NUMERIC) {
    refuse(value);
  }
  if (value.kind == OLAP_VALUE_DECIMAL && value.scale <= OLAP_MAX_DECIMAL_SCALE) {
    return {value.integer, value.scale};
  }
  check_bytes(value);
  return {strings_.intern(bytes_of(value)), kTextTag};
}

inline void ColumnBuffer::check_bytes(const OlapValue& value) const {
  if (value.kind != OLAP_VALUE_BYTES || value.size > OLAP_MAX_VALUE_BYTES ||
      (widest_.type == OLAP_UUID && value.size != kUuidBytes)) {
    refuse(value);
  }
}

void ColumnBuffer::refuse(const OlapValue& value) const {
  if (value.kind == OLAP_VALUE_BYTES && value.size > OLAP_MAX_VALUE_BYTES) {
    throw Error(sqlstate::kProgramLimit,
                std::string("a value of column \"") + definition_->name + "\" has " +
                    std::to_string(value.size) + " bytes, and the limit is " +
                    std::to_string(OLAP_MAX_VALUE_BYTES),
                "Keep larger values in an ordinary table.");
  }
  throw Error(sqlstate::kInternal,
              std::string("a value does not fit the type of column \"") + definition_->name + '"');
}

OlapValue ColumnBuffer::other_value(size_t row) const {
  if (holds_strings_) {
    return ids_[row] == 0 ? OlapValue{} : bytes_value(strings_[ids_[row]]);
  }
  if (tags_[row] == kNullTag) {
    return {};
  }
  if (tags_[row] == kTextTag) {
    return bytes_value(strings_[words_[row]]);
  }
  return widest_.type == OLAP_NUMERIC ? decimal_value(words_[row], tags_[row])
                                      : word_value(widest_, words_[row]);
}

void ColumnBuffer::remove_rows(std::span<const uint8_t> removed) {
  if (holds_strings_) {
    close_gaps(ids_.data(), removed);
  } else {
    close_gaps(words_.data(), removed);
    close_gaps(tags_.data(), removed);
  }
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
                                     EncodingChoice choice) {
  const Shape shape = widest_.type == OLAP_NUMERIC ? convert_numerics(rows) : widest_;
  CodedColumn coded =
      shape.form == Form::kBytes
          ? code_strings(shape.type, strings_, std::move(ids_), rows, order, choice)
          : code_words(shape, std::move(words_), {tags_.data(), rows}, choice.encoding);
  *this = ColumnBuffer(*definition_);
  return coded;
}

// Gives all rows one form: words whose tags tell only NULLs, or else strings.
Shape ColumnBuffer::convert_numerics(uint32_t rows) {
  const Shape shape = shape_of_numerics(words_.data(), {tags_.data(), rows});
  if (shape.form == Form::kBytes) {
    print_numerics(rows);
    return shape;
  }
  for_each_index(rows, [&](size_t row) {
    const bool is_null = tags_[row] == kNullTag;
    if (shape.form == Form::kMixedDecimal && !is_null) {
      words_[row] = word_of(shape, decimal_value(words_[row], tags_[row]));
    }
    tags_[row] = is_null ? 1 : 0;
  });
  return shape;
}

void ColumnBuffer::print_numerics(uint32_t rows) {
  ids_.reserve(rows);
  for_each_index(rows, [&](size_t row) {
    if (tags_[row] == kNullTag || tags_[row] == kTextTag) {
      ids_[row] = words_[row];
    } else {
      std::array<char, kMaxScaledText> text{};
      const size_t size = write_numeric_text(words_[row], tags_[row], text.data());
      ids_[row] = strings_.intern({text.data(), size});
    }
  });
}

}  // namespace olap
