#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <optional>

#include "engine/write/cancellable_loop.h"
#include "engine/write/coding.h"
#include "engine/write/radix_sort.h"

namespace olap {
namespace {

// A dictionary costs a lookup for each row that is decoded, so it must save this share of the bits.
constexpr double kDictionaryShare = 0.6;
// More entries would not stay in the processor's cache.
constexpr uint64_t kMaxChosenEntries = uint64_t{1} << 18;

// The numbers of a column's rows that are not NULL.
struct Numbers {
  int64_t* values;
  std::span<const uint8_t> nulls;

  template <typename Visit>
  void for_each(Visit visit) const {
    for_each_index(nulls.size(), [&](size_t row) {
      if (nulls[row] == 0) {
        visit(values[row]);
      }
    });
  }

  template <typename Test>
  [[nodiscard]] bool all_of(Test test) const {
    bool all = true;
    for_each([&](int64_t number) { all = all && test(number); });
    return all;
  }
};

// The number that the book would turn into exactly this float. Below the limit, neighbouring
// numbers give different floats, as an ordered book needs.
std::optional<int64_t> scaled_number(int64_t word, int exponent, OlapType type) {
  const bool single = type == OLAP_FLOAT32;
  const double limit = single ? 0x1p23 : 0x1p51;
  const auto divisor = static_cast<double>(power_of_ten(exponent));
  const double scaled = word_to_float(word) * divisor;
  if (!(std::abs(scaled) < limit)) {
    return std::nullopt;
  }
  const auto number = static_cast<int64_t>(scaled + std::copysign(0.5, scaled));
  const double value = static_cast<double>(number) / divisor;
  const bool exact = float_to_word(single ? static_cast<float>(value) : value) == word;
  return exact ? std::optional(number) : std::nullopt;
}

// Turns floats' words into smaller numbers if it can, and returns the book's divisor for them.
double shrink_floats(const Numbers& numbers, OlapType type) {
  int exponent = 0;
  const bool each_fits = numbers.all_of([&](int64_t word) {
    while (exponent <= OLAP_MAX_DECIMAL_SCALE && !scaled_number(word, exponent, type)) {
      ++exponent;
    }
    return exponent <= OLAP_MAX_DECIMAL_SCALE;
  });
  const auto fits = [&](int64_t word) { return scaled_number(word, exponent, type).has_value(); };
  if (each_fits && numbers.all_of(fits)) {
    numbers.for_each(
        [&](int64_t& word) { word = scaled_number(word, exponent, type).value_or(0); });
    return static_cast<double>(power_of_ten(exponent));
  }
  if (type == OLAP_FLOAT32) {
    numbers.for_each(
        [](int64_t& word) { word = single_to_number(static_cast<float>(word_to_float(word))); });
    return CodeBook::kSingleBits;
  }
  return 0;
}

uint64_t distance(int64_t low, int64_t high) {
  return static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
}

uint64_t common_step(const Numbers& numbers, int64_t base) {
  uint64_t step = 0;
  numbers.for_each([&](int64_t number) {
    if (step != 1 && (step == 0 || distance(base, number) % step != 0)) {
      step = std::gcd(step, distance(base, number));
    }
  });
  return std::max<uint64_t>(step, 1);
}

// The most entries with which a dictionary beats codes of `width` bits.
uint64_t most_entries_that_pay(size_t rows, int width) {
  const auto bits = [rows](uint64_t entries) {
    return static_cast<double>(rows * std::bit_width(entries - 1) + entries * 64);
  };
  uint64_t entries = kMaxChosenEntries;
  while (entries > 1 && bits(entries) > kDictionaryShare * static_cast<double>(rows * width)) {
    entries /= 2;
  }
  return entries;
}

bool has_at_most_distinct(const Numbers& numbers, int64_t base, uint64_t most) {
  constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  const uint64_t slot_count = 4 * most;
  const Buffer buffer = Buffer::zeroed(slot_count * sizeof(uint64_t));
  auto* slots = buffer.as<uint64_t>();
  uint64_t distinct = 1;  // the base, which takes no slot
  return numbers.all_of([&](int64_t number) {
    const uint64_t key = distance(base, number);
    uint64_t hash = key * kMultiplier;
    hash = (hash ^ hash >> 32) * kMultiplier >> 32;
    for (; key != 0 && slots[hash & (slot_count - 1)] != key; ++hash) {
      if (slots[hash & (slot_count - 1)] == 0) {
        slots[hash & (slot_count - 1)] = key;
        return ++distinct <= most;
      }
    }
    return true;
  });
}

void assign_linear_codes(const Numbers& numbers, const CodeBook& book) {
  const int64_t base = book.base;
  const uint64_t step = book.step;
  for_each_index(numbers.nulls.size(), [&](size_t row) {
    const uint64_t offset = distance(base, numbers.values[row]);
    const uint64_t code = (step == 1 ? offset : offset / step) + 1;
    numbers.values[row] = numbers.nulls[row] != 0 ? 0 : static_cast<int64_t>(code);
  });
}

// Replaces the linear book with a dictionary of its words.
void assign_dictionary_codes(const Numbers& numbers, CodedColumn& column) {
  const size_t rows = numbers.nulls.size();
  const Buffer buffer(2 * rows * sizeof(KeyedItem));
  auto* items = buffer.as<KeyedItem>();
  size_t count = 0;
  for_each_index(rows, [&](size_t row) {
    items[count] = {distance(column.book.base, numbers.values[row]), static_cast<uint32_t>(row)};
    count += numbers.nulls[row] == 0 ? 1 : 0;
    numbers.values[row] = kNullCode;
  });
  radix_sort({items, count}, items + rows);

  CodeBook every_number = column.book;
  every_number.step = 1;
  GrowingArray<int64_t> words;
  words.reserve(0, 1);
  words[0] = 0;
  size_t code = 0;
  for_each_index(count, [&](size_t i) {
    if (i == 0 || items[i].key != items[i - 1].key) {
      ++code;
      words.reserve(code, code + 1);
      words[code] = every_number.word(items[i].key + 1);
    }
    numbers.values[items[i].item] = static_cast<int64_t>(code);
  });
  column.dictionary = words.release();
  column.book = {.shape = column.book.shape,
                 .kind = CodeBook::Kind::kNumbers,
                 .max_code = code,
                 .numbers = column.dictionary.as<int64_t>()};
}

bool wants_dictionary(const Numbers& numbers, const CodeBook& book, uint64_t steps,
                      OlapEncoding encoding) {
  // Linear codes would overflow, or include words whose display scale no numeric has.
  if (steps >= kUnknownCount - 1 || book.shape.form == Form::kMixedDecimal) {
    return true;
  }
  if (encoding != OLAP_ENCODING_AUTO) {
    return encoding == OLAP_ENCODING_DICTIONARY;
  }
  const uint64_t most = most_entries_that_pay(numbers.nulls.size(), std::bit_width(steps));
  return most > 1 && has_at_most_distinct(numbers, book.base, most);
}

}  // namespace

CodedColumn code_words(const Shape& shape, Buffer words, std::span<const uint8_t> nulls,
                       OlapEncoding encoding) {
  const Numbers numbers{words.as<int64_t>(), nulls};
  CodedColumn column;
  column.codes = std::move(words);
  column.row_count = nulls.size();
  CodeBook& book = column.book;
  book.shape = shape;
  if (shape.form == Form::kFloat) {
    book.divisor = shrink_floats(numbers, shape.type);
  }

  WordRange range{WordRange{}.max, WordRange{}.min};
  numbers.for_each([&](int64_t number) {
    range = {std::min(range.min, number), std::max(range.max, number)};
  });
  if (!range.empty()) {
    book.base = range.min;
    book.step = common_step(numbers, range.min);
    const uint64_t steps = distance(range.min, range.max) / book.step;
    if (wants_dictionary(numbers, book, steps, encoding)) {
      assign_dictionary_codes(numbers, column);
      return column;
    }
    book.max_code = steps + 1;
  }
  assign_linear_codes(numbers, book);
  return column;
}

}  // namespace olap
