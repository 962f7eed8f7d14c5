#include "engine/group/key_layout.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/group/blob.h"
#include "engine/numeric/numeric_text.h"
#include "engine/runtime/error.h"

namespace olap {
namespace {

// Longer strings are blobs. At this length a blob's pointer, header and hash take as much room.
constexpr uint32_t kMaxInlineBytes = 32;
constexpr uint64_t kHashSeed = 0x243f6a8885a308d3;

bool is_blob(const Shape& shape) {
  return shape.form == Form::kBytes && shape.max_length > kMaxInlineBytes;
}

template <typename T>
uint64_t load(const char* bytes) {
  T value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// The 8 bytes from `start` on, with zeroes past the end, as a little-endian number.
uint64_t piece_of(std::string_view text, size_t start) {
  static_assert(std::endian::native == std::endian::little);
  if (text.size() <= start) {
    return 0;
  }
  const char* bytes = text.data() + start;
  const size_t size = text.size() - start;
  if (size >= 8) {
    return load<uint64_t>(bytes);
  }
  if (size >= 4) {
    return load<uint32_t>(bytes) | load<uint32_t>(bytes + size - 4) << (8 * (size - 4));
  }
  return load<uint8_t>(bytes) | load<uint8_t>(bytes + size / 2) << (8 * (size / 2)) |
         load<uint8_t>(bytes + size - 1) << (8 * (size - 1));
}

uint64_t mix_hash(uint64_t hash, uint64_t word) {
  constexpr uint64_t kOddConstant = 0x9e3779b97f4a7c15;
  const UInt128 product = UInt128{hash ^ word} * kOddConstant;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

uint64_t hash_words(const int64_t* words, uint32_t count) {
  uint64_t hash = kHashSeed;
  for (uint32_t i = 0; i < count; ++i) {
    hash = mix_hash(hash, words[i]);
  }
  return hash;
}

[[noreturn]] void throw_outside_shape() {
  throw Error(sqlstate::kInternal, "a group key lies outside the bounds that were known for it");
}

}  // namespace

bool key_keeps_value(const Shape& shape) {
  if (shape.form == Form::kFloat) {
    return shape.range.min > kNegativeZeroWord || shape.range.max < kNegativeZeroWord;
  }
  return shape.type != OLAP_NUMERIC || shape.form == Form::kDecimal;
}

class KeyLayout::Writer {
 public:
  Writer(const States& records, uint32_t stride) : records(records), stride_(stride) {}

  // Sets a field of each record to number(row), which must fit it.
  template <typename Number>
  void write(BitField field, Number number) const {
    if (!field.write(records.base, records.size, stride_, number)) {
      throw_outside_shape();
    }
  }

  const States records;

 private:
  uint32_t stride_;
};

KeyLayout::KeyLayout(std::span<const Shape> shapes) {
  placer_.place(std::ranges::any_of(shapes, is_blob) ? 64 : 0);
  for (const Shape& shape : shapes) {
    Key& key = keys_.emplace_back();
    key.shape = shape;
    if (is_blob(shape)) {
      key.blob = static_cast<int32_t>(blob_count_++);
      continue;
    }
    if (shape.form == Form::kBytes) {
      for (uint32_t start = 0; start < shape.max_length; start += 8) {
        key.pieces.push_back(placer_.place(8 * std::min(shape.max_length - start, 8U)));
      }
      key.number = placer_.place(std::bit_width(shape.max_length));
    } else if (!shape.range.empty()) {
      key.number = placer_.place(
          std::bit_width(static_cast<uint64_t>(canonical_word(shape.form, shape.range.max) -
                                               canonical_word(shape.form, shape.range.min))));
    }
    key.null = placer_.place(shape.nullable ? 1 : 0);
  }
  plain_words_ = placer_.words();
}

void KeyLayout::pack(std::span<const Vector> keys, const States& records, uint32_t stride,
                     Arena& scratch) const {
  const Writer out(records, stride);
  for (size_t i = 0; i < keys.size(); ++i) {
    const Key& key = keys_[i];
    if (key.shape.form == Form::kBytes) {
      pack_bytes(key, keys[i], out, scratch);
    } else {
      pack_words(key, keys[i], out, scratch);
    }
    if (const uint8_t* nulls = keys[i].nulls; nulls != nullptr && key.blob < 0) {
      out.write(key.null, [nulls](uint32_t row) { return nulls[row]; });
    }
  }
  if (has_blobs()) {
    store_hashes(records);
  }
}

void KeyLayout::pack_words(const Key& key, const Vector& values, const Writer& out,
                           Arena& scratch) {
  const Form form = key.shape.form;
  const int64_t* words = to_words(values, key.shape, out.records.size, scratch);
  const int64_t least = canonical_word(form, key.shape.range.min);
  if (values.nulls == nullptr && key_keeps_value(key.shape)) {
    out.write(key.number, [=](uint32_t row) { return words[row] - least; });
  } else {
    out.write(key.number, [=](uint32_t row) {
      return values.is_null(row) ? 0 : canonical_word(form, words[row]) - least;
    });
  }
}

void KeyLayout::pack_bytes(const Key& key, const Vector& values, const Writer& out,
                           Arena& scratch) const {
  const States& records = out.records;
  const std::string_view* texts = values.bytes();
  if (key.shape.type == OLAP_NUMERIC) {
    auto* canonical = scratch.allocate<std::string_view>(records.size);
    std::transform(texts, texts + records.size, canonical, canonical_numeric_text);
    texts = canonical;
  }
  if (key.blob >= 0) {
    for (uint32_t row = 0; row < records.size; ++row) {
      if (!values.is_null(row)) {
        write_blob(records[row][plain_words_ + key.blob], 0, texts[row], *records.blobs);
      }
    }
    return;
  }
  out.write(key.number, [texts, longest = key.shape.max_length](uint32_t row) {
    return texts[row].size() <= longest ? texts[row].size() : ~uint64_t{0};
  });
  for (size_t piece = 0; piece < key.pieces.size(); ++piece) {
    out.write(key.pieces[piece], [=](uint32_t row) { return piece_of(texts[row], 8 * piece); });
  }
}

void KeyLayout::store_hashes(const States& records) const {
  for (uint32_t row = 0; row < records.size; ++row) {
    int64_t* record = records[row];
    uint64_t hash = hash_words(record + 1, plain_words_ - 1);
    for (uint32_t word = plain_words_; word < words(); ++word) {
      const std::string_view text = blob_bytes(record[word]);
      hash = mix_hash(hash, record[word] != 0 ? XXH3_64bits(text.data(), text.size()) : 0);
    }
    record[0] = static_cast<int64_t>(hash);
  }
}

void KeyLayout::hash(const States& records, uint64_t* hashes) const {
  const auto fill = [hashes, records](auto hash_of) {
#pragma GCC unroll 4
    for (uint32_t row = 0; row < records.size; ++row) {
      hashes[row] = hash_of(records[row]);
    }
  };
  if (has_blobs()) {
    fill([](const int64_t* record) { return record[0]; });
  } else if (plain_words_ == 1) {
    fill([](const int64_t* record) { return hash_words(record, 1); });
  } else if (plain_words_ == 2) {
    fill([](const int64_t* record) { return hash_words(record, 2); });
  } else {
    fill([count = plain_words_](const int64_t* record) { return hash_words(record, count); });
  }
}

Vector KeyLayout::unpack(size_t key_number, const States& records, Arena& arena) const {
  const Key& key = keys_[key_number];
  uint8_t* nulls = key.shape.nullable ? arena.allocate<uint8_t>(records.size) : nullptr;
  for (uint32_t row = 0; nulls != nullptr && row < records.size; ++row) {
    const int64_t* record = records[row];
    nulls[row] = key.blob >= 0 ? record[plain_words_ + key.blob] == 0 : key.null.read(record);
  }
  if (key.shape.form == Form::kBytes) {
    return {unpack_bytes(key, records, arena), nulls};
  }
  auto* words = arena.allocate<int64_t>(records.size);
  const BitField number = key.number;
  const int64_t least = key.shape.range.min;
  for (uint32_t row = 0; row < records.size; ++row) {
    words[row] = least + static_cast<int64_t>(number.read(records[row]));
  }
  return from_words(words, nulls, key.shape, records.size, arena);
}

const std::string_view* KeyLayout::unpack_bytes(const Key& key, const States& records,
                                                Arena& arena) const {
  auto* texts = arena.allocate<std::string_view>(records.size);
  auto* pieces = arena.allocate<uint64_t>(records.size * key.pieces.size());
  for (uint32_t row = 0; row < records.size; ++row) {
    if (key.blob >= 0) {
      texts[row] = blob_bytes(records[row][plain_words_ + key.blob]);
      continue;
    }
    texts[row] = {reinterpret_cast<const char*>(pieces), key.number.read(records[row])};
    for (const BitField& piece : key.pieces) {
      *pieces++ = piece.read(records[row]);
    }
  }
  return texts;
}

}  // namespace olap
