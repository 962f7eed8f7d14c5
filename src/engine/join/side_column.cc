#include "engine/join/side_column.h"

#include <algorithm>

#include "engine/expr/rows.h"
#include "engine/expr/tuple_set.h"
#include "engine/join/kernels.h"

namespace olap {
namespace {

// Words get a dictionary only if it may be this many times smaller than their range, and is quick
// to make.
constexpr Int128 kLeastShrinking = 4;
constexpr uint32_t kMostCodedWords = 1 << 18;

constexpr uint32_t kNewEntry = UINT32_MAX;

// Gives `take` the column's values a batch at a time, with the number of the first one's row.
template <typename Take>
void read_column(const Shape& shape, const SideRows& rows, size_t column, const Take& take) {
  Arena arena;
  for (uint32_t first = 0; first < rows.size(); first += kBatchRows) {
    checkpoint();
    arena.reset();
    const uint32_t count = std::min(rows.size() - first, kBatchRows);
    take(from_values(rows.row(first) + column, rows.width(), shape, count, arena), first + 1,
         count);
  }
}

}  // namespace

SideColumn::SideColumn(const Shape& shape, const SideRows& rows, size_t column)
    : size_(rows.size() + 1) {
  book_.shape = shape;
  book_.ordered = false;
  if (shape.form == Form::kBytes) {
    code_bytes(rows, column);
    return;
  }
  store_words(rows, column);
  has_book_ = size_ <= kMostCodedWords &&
              Int128{shape.range.max} - shape.range.min > kLeastShrinking * size_;
}

void SideColumn::store_words(const SideRows& rows, size_t column) {
  words_ = Buffer(size_ * sizeof(int64_t));
  nulls_ = Buffer::zeroed(size_);
  words_.as<int64_t>()[0] = 0;
  nulls_.data()[0] = 1;
  read_column(book_.shape, rows, column, [&](const Vector& values, uint32_t first, uint32_t count) {
    std::copy_n(values.words(), count, words_.as<int64_t>() + first);
    if (values.nulls != nullptr) {
      std::copy_n(values.nulls, count, nulls_.as<uint8_t>() + first);
    }
  });
}

uint32_t SideColumn::add_entry(std::string_view text) {
  const auto code = static_cast<uint32_t>(++book_.max_code);
  offsets_.reserve(size_t{code} + 2);
  offsets_[code + 1] = offsets_[code] + text.size();
  text_.reserve(size_t{offsets_[code + 1]} + 1);
  std::ranges::copy(text, text_.data() + offsets_[code]);
  return code;
}

// Values that hardly repeat are not worth comparing, so from then on each gets an entry.
void SideColumn::code_bytes(const SideRows& rows, size_t column) {
  constexpr uint32_t kSampleRows = 8 * kBatchRows;
  constexpr uint32_t kFewRepeats = kSampleRows / 32;
  TupleSet distinct(1);
  bool compares = true;
  codes_ = Buffer::zeroed(size_ * sizeof(uint32_t));
  text_.reserve(1);
  offsets_.reserve(2);
  offsets_[0] = offsets_[1] = 0;
  read_column(book_.shape, rows, column, [&](const Vector& values, uint32_t first, uint32_t count) {
    compares =
        compares && (first != kSampleRows + 1 || distinct.size() + kFewRepeats < kSampleRows);
    for (uint32_t row = 0; row < count; ++row) {
      if (!values.is_null(row)) {
        const OlapValue value = bytes_value(values.bytes()[row]);
        const uint32_t code = compares ? distinct.insert(&value) + 1 : kNewEntry;
        codes_.as<uint32_t>()[first + row] =
            code <= book_.max_code ? code : add_entry(bytes_of(value));
      }
    }
  });
  book_.kind = CodeBook::Kind::kBytes;
  book_.shape.max_distinct = book_.max_code;
  book_.offsets = offsets_.data();
  book_.text = text_.data();
}

void SideColumn::code_words() {
  const bool floats = book_.shape.form == Form::kFloat;
  WordIndex& distinct = distinct_words_.emplace(book_.shape.range, size_);
  codes_ = Buffer::zeroed(size_ * sizeof(uint32_t));
  for (uint32_t row = 1; row < size_; ++row) {
    if (nulls_.data()[row] == 0) {
      codes_.as<uint32_t>()[row] = distinct.add(floats ? float_to_word(words_.as<double>()[row])
                                                       : words_.as<int64_t>()[row]);
    }
  }
  book_.kind = CodeBook::Kind::kNumbers;
  book_.max_code = distinct.size();
  book_.numbers = distinct.words();
}

const CodeBook* SideColumn::book() {
  if (has_book_ && words_.size() > 0 && !words_coded_.done()) {
    words_coded_.run([this] { code_words(); });
  }
  return has_book_ ? &book_ : nullptr;
}

const uint32_t* SideColumn::codes(std::span<const uint32_t> rows, Arena& arena) const {
  auto* codes = arena.allocate<uint32_t>(rows.size());
  join_kernels::look_up(codes_.as<uint32_t>(), rows.data(), rows.size(), codes);
  return codes;
}

Vector SideColumn::values(std::span<const uint32_t> rows, Arena& arena) const {
  if (words_.size() == 0) {
    return book_.decode({codes(rows, arena), rows.size()}, book_.shape, arena);
  }
  const Rows out(rows.size(), arena);
  const auto pick = [&]<typename T>(const T* all) {
    return out.generate<T>([all, rows](uint32_t row) { return all[rows[row]]; });
  };
  return {pick(words_.as<const int64_t>()),
          book_.shape.nullable ? pick(nulls_.as<const uint8_t>()) : nullptr};
}

}  // namespace olap
