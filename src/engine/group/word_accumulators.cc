#include "engine/group/word_accumulators.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/group/kernels.h"
#include "engine/runtime/error.h"

namespace olap {
namespace {

bool is_single(const States& groups) {
  return groups.offsets == single_group_offsets();
}

// The arguments are copies: through a reference, each store might change them.
template <typename Update>
void for_each_state(const States groups, const Update update) {
#pragma GCC unroll 4
  for (uint32_t row = 0; row < groups.size; ++row) {
    update(groups[row], row);
  }
}

void merge_by_adding(const States& into, const States& from) {
  for_each_state(into, [from](int64_t* state, uint32_t row) { *state += *from[row]; });
}

size_t count_values(Batch& batch, int column) {
  return batch.code_book(column)->shape.nullable
             ? group_kernels::count_nonzero_codes(batch.codes(column), batch.size())
             : batch.size();
}

class Count final : public Accumulator {
 public:
  void add(const States& groups, const Vector& /*values*/, Arena& /*scratch*/) const override {
    if (is_single(groups)) {
      *groups.base += groups.size;
    } else {
      for_each_state(groups, [](int64_t* state, uint32_t) { ++*state; });
    }
  }

  void merge(const States& into, const States& from) const override { merge_by_adding(into, from); }

  bool add_column(const States& group, Batch& batch, int column) const override {
    if (batch.code_book(column) == nullptr) {
      return false;
    }
    *group.base += static_cast<int64_t>(count_values(batch, column));
    return true;
  }
};

class Sum final : public Accumulator {
 public:
  Sum(const Shape& input, bool wide) : input_(input), wide_(wide) {}

  [[nodiscard]] uint32_t words() const override { return wide_ ? 2 : 1; }

  void add(const States& groups, const Vector& values, Arena& /*scratch*/) const override {
    const int64_t* words = values.words();
    const int shift = scale_shift(input_);
    if (is_single(groups)) {
      add_total(groups.base, wide_ ? group_kernels::sum_words_wide(words, groups.size, shift)
                                   : group_kernels::sum_words(words, groups.size, shift));
    } else if (wide_) {
      for_each_state(groups,
                     [=](int64_t* state, uint32_t row) { add_wide(state, words[row] >> shift); });
    } else if (shift != 0) {
      for_each_state(groups, [=](int64_t* state, uint32_t row) { *state += words[row] >> shift; });
    } else {
      for_each_state(groups, [=](int64_t* state, uint32_t row) { *state += words[row]; });
    }
  }

  void merge(const States& into, const States& from) const override {
    if (wide_) {
      for_each_state(
          into, [from](int64_t* state, uint32_t row) { add_wide(state, read_wide(from[row])); });
    } else {
      merge_by_adding(into, from);
    }
  }

  // With a linear book the sum follows from the sum of the codes, to which NULLs add nothing.
  bool add_column(const States& group, Batch& batch, int column) const override {
    const CodeBook* book = batch.code_book(column);
    if (book == nullptr || book->kind != CodeBook::Kind::kLinear ||
        !book->shape.same_form(input_) || scale_shift(input_) != 0) {
      return false;
    }
    const std::optional<uint64_t> known = batch.sum_of_codes(column);
    const Int128 count = known ? batch.size() : count_values(batch, column);
    const Int128 codes = known ? *known
                               : group_kernels::sum_codes(batch.codes(column), batch.size(),
                                                          static_cast<uint32_t>(book->max_code));
    add_total(group.base, count * book->base + (codes - count) * book->step);
    return true;
  }

 private:
  void add_total(int64_t* state, Int128 total) const {
    if (wide_) {
      add_wide(state, total);
    } else {
      *state += static_cast<int64_t>(total);
    }
  }

  Shape input_;
  bool wide_;
};

class SumOfSquares final : public Accumulator {
 public:
  explicit SumOfSquares(const Shape& input) : sum_(input, true), shift_(scale_shift(input)) {}

  [[nodiscard]] uint32_t words() const override { return 2; }

  void add(const States& groups, const Vector& values, Arena& /*scratch*/) const override {
    for_each_state(groups, [words = values.words(), shift = shift_](int64_t* state, uint32_t row) {
      const int64_t word = words[row] >> shift;
      add_wide(state, Int128{word} * word);
    });
  }

  void merge(const States& into, const States& from) const override { sum_.merge(into, from); }

 private:
  Sum sum_;
  int shift_;
};

// Keeps the greatest of (word & mask) ^ flip.
class Greatest final : public Accumulator {
 public:
  Greatest(const Shape& input, uint64_t mask, uint64_t flip)
      : input_(input), mask_(mask), flip_(flip) {}

  void add(const States& groups, const Vector& values, Arena& scratch) const override {
    const int64_t* words = to_words(values, input_, groups.size, scratch);
    if (is_single(groups)) {
      raise(groups.base, group_kernels::greatest_word(words, groups.size, mask_, flip_));
    } else {
      for_each_state(groups, [words, mask = mask_, flip = flip_](int64_t* state, uint32_t row) {
        raise(state, (words[row] & mask) ^ flip);
      });
    }
  }

  void merge(const States& into, const States& from) const override {
    for_each_state(into, [from](int64_t* state, uint32_t row) { raise(state, *from[row]); });
  }

  bool add_column(const States& group, Batch& batch, int column) const override {
    if (~mask_ != 0) {
      return false;
    }
    const bool greatest = flip_ == extreme_flip(true);
    const WordRange bounds = batch.bounds(column);
    if (((greatest ? bounds.max : bounds.min) ^ flip_) <= static_cast<uint64_t>(*group.base)) {
      return true;
    }
    const CodeBook* book = batch.code_book(column);
    if (book == nullptr || !book->ordered || !book->shape.same_form(input_)) {
      return false;
    }
    if (const uint32_t code = extreme_code(batch, column, greatest); code != kNullCode) {
      raise(group.base, book->word(code) ^ flip_);
    }
    return true;
  }

 private:
  static void raise(int64_t* state, uint64_t candidate) {
    *state = static_cast<int64_t>(std::max(static_cast<uint64_t>(*state), candidate));
  }

  Shape input_;
  uint64_t mask_;
  uint64_t flip_;
};

double checked_sum(double left, double right) {
  const double sum = left + right;
  if (std::isinf(sum) && !std::isinf(left) && !std::isinf(right)) {
    throw_float_overflow();
  }
  return sum;
}

class FloatSum final : public Accumulator {
 public:
  explicit FloatSum(bool may_overflow) : may_overflow_(may_overflow) {}

  void add(const States& groups, const Vector& values, Arena& /*scratch*/) const override {
    const double* floats = values.floats();
    if (is_single(groups)) {
      if (const double sum = group_kernels::sum_floats(floats, groups.size); std::isfinite(sum)) {
        add_to(groups.base, sum);
        return;
      }
    }
    if (may_overflow_) {
      for_each_state(groups, [=](int64_t* state, uint32_t row) { add_to(state, floats[row]); });
    } else {
      for_each_state(groups, [=](int64_t* state, uint32_t row) {
        store(state, read_float_sum(state) + floats[row]);
      });
    }
  }

  void merge(const States& into, const States& from) const override {
    for_each_state(
        into, [from](int64_t* state, uint32_t row) { add_to(state, read_float_sum(from[row])); });
  }

 private:
  static void store(int64_t* state, double sum) { *state = std::bit_cast<int64_t>(-sum); }
  static void add_to(int64_t* state, double addend) {
    store(state, checked_sum(read_float_sum(state), addend));
  }

  bool may_overflow_;
};

class FloatMoments final : public Accumulator {
 public:
  [[nodiscard]] uint32_t words() const override { return sizeof(Moments) / sizeof(int64_t); }

  void add(const States& groups, const Vector& values, Arena& /*scratch*/) const override {
    for_each_state(groups, [floats = values.floats()](int64_t* state, uint32_t row) {
      store(state, with_value(read_moments(state), floats[row]));
    });
  }

  void merge(const States& into, const States& from) const override {
    for_each_state(into, [from](int64_t* state, uint32_t row) {
      store(state, combined(read_moments(state), read_moments(from[row])));
    });
  }

 private:
  static constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

  static void store(int64_t* state, const Moments& moments) {
    // Word by word: a load that spans two stores waits until both have reached the cache.
    auto* words = reinterpret_cast<volatile double*>(state);
    words[0] = moments.count;
    words[1] = moments.sum;
    words[2] = moments.squared_deviations;
  }

  static Moments with_value(const Moments& before, double value) {
    Moments after{before.count + 1, before.sum + value, before.squared_deviations};
    if (before.count == 0) {
      after.squared_deviations = std::isfinite(value) ? 0 : kNan;
      return after;
    }
    const double deviation = value * after.count - after.sum;
    after.squared_deviations += deviation * deviation / (after.count * before.count);
    if (std::isinf(after.sum) || std::isinf(after.squared_deviations)) {
      if (!std::isinf(before.sum) && !std::isinf(value)) {
        throw_float_overflow();
      }
      after.squared_deviations = kNan;
    }
    return after;
  }

  static Moments combined(const Moments& left, const Moments& right) {
    if (left.count == 0 || right.count == 0) {
      return left.count == 0 ? right : left;
    }
    const double count = left.count + right.count;
    const double gap = left.sum / left.count - right.sum / right.count;
    const double deviations = left.squared_deviations + right.squared_deviations +
                              left.count * right.count * gap * gap / count;
    if (std::isinf(deviations)) {
      throw_float_overflow();
    }
    return {count, checked_sum(left.sum, right.sum), deviations};
  }
};

}  // namespace

AccumulatorPtr make_count() {
  return std::make_unique<Count>();
}

AccumulatorPtr make_narrow_sum(const Shape& input) {
  return std::make_unique<Sum>(input, false);
}

AccumulatorPtr make_wide_sum(const Shape& input) {
  return std::make_unique<Sum>(input, true);
}

AccumulatorPtr make_sum_of_squares(const Shape& input) {
  return std::make_unique<SumOfSquares>(input);
}

AccumulatorPtr make_extreme_word(const Shape& input, bool greatest) {
  return std::make_unique<Greatest>(input, ~uint64_t{0}, extreme_flip(greatest));
}

AccumulatorPtr make_display_scale() {
  return std::make_unique<Greatest>(Shape{}, kDisplayScaleMask, 0);
}

AccumulatorPtr make_float_sum(bool may_overflow) {
  return std::make_unique<FloatSum>(may_overflow);
}

AccumulatorPtr make_moments() {
  return std::make_unique<FloatMoments>();
}

}  // namespace olap
