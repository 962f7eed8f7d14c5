#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <optional>
#include <tuple>

#include "engine/segment/cancellable_loop.h"
#include "engine/segment/radix_sort.h"
#include "engine/write/coding.h"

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
    for (size_t row = 0; row < nulls.size(); ++row) {
      if (row % kStepsPerCheckpoint == 0) {
        checkpoint();
      }
      if (nulls[row] == 0 && !test(values[row])) {
        return false;
      }
    }
    return true;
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
  std::ignore = numbers.all_of([&](int64_t number) {
    if (step == 0 || distance(base, number) % step != 0) {
      step = std::gcd(step, distance(base, number));
    }
    return step != 1;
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
  return entries > 1 ? entries : 0;
}

// The distinct numbers of a column, each with its code once they are all known.
class NumberDictionary {
 public:
  // False, early, if there are more than `most`.
  bool collect(const Numbers& numbers, uint64_t most) {
    resize(kLeastSlots);
    return numbers.all_of([&](int64_t number) {
      if (Slot& slot = find(number); slot.code == kNullCode) {
        slot = {number, 1};
        if (++size_ > slot_count_ / 2 && size_ <= most) {
          resize(2 * slot_count_);
        }
      }
      return size_ <= most;
    });
  }

  // Replaces the column's linear book with one that lists the words.
  void make_book(CodedColumn& column) {
    CodeBook linear = column.book;
    linear.step = 1;
    const Buffer buffer(2 * size_ * sizeof(KeyedItem));
    auto* items = buffer.as<KeyedItem>();
    size_t count = 0;
    for_each_index(slot_count_, [&](size_t index) {
      if (const Slot& slot = slots_.as<Slot>()[index]; slot.code != kNullCode) {
        items[count++] = {distance(linear.base, slot.number), static_cast<uint32_t>(index)};
      }
    });
    radix_sort({items, size_}, items + size_);

    column.dictionary = Buffer::zeroed((size_ + 1) * sizeof(int64_t));
    for_each_index(size_, [&](size_t i) {
      slots_.as<Slot>()[items[i].item].code = i + 1;
      column.dictionary.as<int64_t>()[i + 1] = linear.word(items[i].key + 1);
    });
    column.book = {.shape = linear.shape,
                   .kind = CodeBook::Kind::kNumbers,
                   .max_code = size_,
                   .numbers = column.dictionary.as<int64_t>()};
  }

  [[nodiscard]] uint32_t code(int64_t number) const { return find(number).code; }

 private:
  struct Slot {
    int64_t number;
    uint32_t code;  // kNullCode if the slot is free
  };

  static constexpr size_t kLeastSlots = 256;

  [[nodiscard]] Slot& find(int64_t number) const {
    constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
    uint64_t hash = (number ^ hash_seed()) * kMultiplier;
    for (hash = (hash ^ hash >> 32) * kMultiplier >> 32;; ++hash) {
      Slot& slot = slots_.as<Slot>()[hash & (slot_count_ - 1)];
      if (slot.number == number || slot.code == kNullCode) {
        return slot;
      }
    }
  }

  void resize(size_t count) {
    const Buffer old = std::exchange(slots_, Buffer::zeroed(count * sizeof(Slot)));
    for_each_index(std::exchange(slot_count_, count), [&](size_t index) {
      if (const Slot& slot = old.as<Slot>()[index]; slot.code != kNullCode) {
        find(slot.number) = slot;
      }
    });
  }

  Buffer slots_;
  size_t slot_count_ = 0;
  size_t size_ = 0;
};

// Overwrites the numbers, from the start of their memory.
template <typename Code, typename CodeOf>
void assign_codes(const Numbers& numbers, CodeOf code_of) {
  for_each_index(numbers.nulls.size(), [numbers, code_of](size_t row) {
    const Code code = numbers.nulls[row] != 0 ? kNullCode : code_of(numbers.values[row]);
    reinterpret_cast<Code*>(numbers.values)[row] = code;
  });
}

uint64_t most_entries(const Shape& shape, size_t rows, uint64_t steps, OlapEncoding encoding) {
  // Linear codes would overflow, or include words whose display scale no numeric has.
  const bool needed = steps >= kUnknownCount - 1 || shape.form == Form::kMixedDecimal;
  if (needed || encoding == OLAP_ENCODING_DICTIONARY) {
    return rows;
  }
  return encoding == OLAP_ENCODING_RAW ? 0 : most_entries_that_pay(rows, std::bit_width(steps));
}

}  // namespace

CodedColumn code_words(const Shape& shape, GrowingArray<int64_t> words,
                       std::span<const uint8_t> nulls, OlapEncoding encoding) {
  const Numbers numbers{words.data(), nulls};
  CodedColumn column;
  column.codes = std::move(words);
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
    const uint64_t most = most_entries(shape, nulls.size(), steps, encoding);
    if (NumberDictionary dictionary; most > 0 && dictionary.collect(numbers, most)) {
      dictionary.make_book(column);
      assign_codes<uint32_t>(numbers, [&](int64_t number) { return dictionary.code(number); });
      return column;
    }
    book.max_code = steps + 1;
  }
  const auto linear_code = [base = book.base, step = book.step](int64_t number) {
    return (step > 1 ? distance(base, number) / step : distance(base, number)) + 1;
  };
  if (column.is_wide()) {
    assign_codes<uint64_t>(numbers, linear_code);
  } else {
    assign_codes<uint32_t>(numbers, linear_code);
  }
  return column;
}

}  // namespace olap
