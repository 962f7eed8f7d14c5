#include "engine/group/aggregates.h"

#include <array>
#include <cmath>
#include <optional>

#include "engine/group/blob.h"
#include "engine/group/percentile.h"
#include "engine/group/word_accumulators.h"
#include "engine/numeric/statistics.h"
#include "engine/runtime/error.h"
#include "engine/runtime/job.h"
#include "engine/sketch/sketch.h"

namespace olap {
namespace {

constexpr int kAlwaysPresent = -1;

// A result that is NULL where the count at word `presence` is below `least_count`, and elsewhere
// value_of(state, arena): a word, a double or a string_view, as the shape's form has it.
template <typename ValueOf>
AggregateResult make_result(Shape shape, int presence, ValueOf value_of, int64_t least_count = 1) {
  using Value = std::invoke_result_t<ValueOf, const int64_t*, Arena&>;
  shape.nullable = presence != kAlwaysPresent;
  return {shape, [=](const States& groups, Arena& arena) {
            auto* values = arena.allocate<Value>(groups.size);
            auto* nulls =
                presence != kAlwaysPresent ? arena.allocate<uint8_t>(groups.size) : nullptr;
            for (uint32_t row = 0; row < groups.size; ++row) {
              const int64_t* state = groups[row];
              const bool present = nulls == nullptr || state[presence] >= least_count;
              values[row] = present ? value_of(state, arena) : Value{};
              if (nulls != nullptr) {
                nulls[row] = present ? 0 : 1;
              }
            }
            return Vector{values, nulls};
          }};
}

// The same for a result that is one of the input's values, from its word.
template <typename WordOf>
AggregateResult make_word_result(const Shape& shape, int presence, WordOf word_of) {
  if (shape.form == Form::kFloat) {
    return make_result(shape, presence,
                       [=](const int64_t* state, Arena&) { return word_to_float(word_of(state)); });
  }
  return make_result(shape, presence, [=](const int64_t* state, Arena&) { return word_of(state); });
}

Shape count_shape(const StateBuilder& states) {
  return {.type = OLAP_INT64, .range = {0, states.max_rows()}};
}

// Reads the sum of integers or numerics, or of their squares, at PostgreSQL's display scale.
class ExactSum {
 public:
  ExactSum(Measure measure, const AggregateInput& input, StateBuilder& states)
      : shape_(input.argument->shape()),
        power_(measure == Measure::kSum ? 1 : 2),
        width_(power_ == 1 ? states.sum_width(shape_) : states.squares_width(shape_)),
        word_(states.require(measure, input).word),
        scale_word_(shape_.form == Form::kMixedDecimal
                        ? states.require(Measure::kDisplayScale, input).word
                        : 0) {}

  [[nodiscard]] SumWidth width() const { return width_; }
  [[nodiscard]] int64_t word(const int64_t* state) const { return state[word_]; }

  [[nodiscard]] int scale(const int64_t* state) const {
    const int64_t scale = shape_.form == Form::kMixedDecimal ? state[scale_word_] : shape_.scale;
    return static_cast<int>(std::min<int64_t>(scale, shape_.scale)) * power_;
  }

  // Not for a text sum.
  [[nodiscard]] Int128 unscaled(const int64_t* state) const {
    Int128 sum = width_ == SumWidth::kNarrow ? state[word_] : read_wide(state + word_);
    for (int i = 0; shape_.form == Form::kMixedDecimal && i < power_; ++i) {
      sum /= power_of_ten(shape_.scale - scale(state) / power_);
    }
    return sum;
  }

  [[nodiscard]] Decimal decimal(const int64_t* state) const {
    checkpoint();
    return width_ == SumWidth::kText ? Decimal::parse(blob_bytes(state[word_]))
                                     : Decimal(unscaled(state), scale(state));
  }

 private:
  Shape shape_;
  int power_;
  SumWidth width_;
  uint32_t word_;
  uint32_t scale_word_;
};

AggregateResult plan_count(const AggregateInput& input, StateBuilder& states) {
  const uint32_t word = input.argument != nullptr && input.argument->can_fail()
                            ? states.require(Measure::kCount, input).word
                            : states.require_value_count(input);
  return make_word_result(count_shape(states), kAlwaysPresent,
                          [word](const int64_t* state) { return state[word]; });
}

AggregateResult plan_float_sum(const AggregateInput& input, StateBuilder& states) {
  const OlapType type = input.argument->shape().type;
  const uint32_t word = states.require(Measure::kSum, input).word;
  return make_result(widest_shape(type), states.require_presence(input),
                     [=](const int64_t* state, Arena&) {
                       const double sum = read_float_sum(state + word);
                       const double rounded = type == OLAP_FLOAT32 ? static_cast<float>(sum) : sum;
                       if (std::isinf(rounded) && !std::isinf(sum)) {
                         throw_float_overflow();
                       }
                       return rounded;
                     });
}

AggregateResult plan_exact_sum(const AggregateInput& input, StateBuilder& states) {
  const Shape& argument = input.argument->shape();
  const ExactSum sum(Measure::kSum, input, states);
  const int presence = states.require_presence(input);
  const bool narrow = sum.width() == SumWidth::kNarrow;
  const auto plain_word = [sum](const int64_t* state) { return sum.word(state); };
  Shape shape{.type = OLAP_INT64, .range = narrow ? states.sum_range(argument) : WordRange{}};
  if (argument.type == OLAP_INT16 || argument.type == OLAP_INT32) {
    return make_word_result(shape, presence, plain_word);
  }
  if (!narrow) {
    return make_result(
        widest_shape(OLAP_NUMERIC), presence, [sum](const int64_t* state, Arena& arena) {
          if (sum.width() == SumWidth::kText) {
            return blob_bytes(sum.word(state));
          }
          std::array<char, kMaxScaledText> text{};
          return arena.copy({text.data(), write_numeric_text(sum.unscaled(state), sum.scale(state),
                                                             text.data())});
        });
  }
  shape.type = OLAP_NUMERIC;
  shape.scale = argument.scale;
  if (argument.form != Form::kMixedDecimal) {
    shape.form = Form::kDecimal;
    return make_word_result(shape, presence, plain_word);
  }
  shape.form = Form::kMixedDecimal;
  shape.range = {mixed_word(shape.range.min, 0), mixed_word(shape.range.max, shape.scale)};
  return make_word_result(shape, presence, [sum](const int64_t* state) {
    return mixed_word(sum.word(state), sum.scale(state));
  });
}

// PostgreSQL's state for avg() has the squared deviations too, and fails if they overflow.
AggregateResult plan_float_average(const AggregateInput& input, StateBuilder& states) {
  const bool with_moments = states.floats_may_overflow(input.argument->shape(), 2);
  const uint32_t word =
      states.require(with_moments ? Measure::kMoments : Measure::kSum, input).word;
  const auto count = static_cast<int>(states.require_value_count(input));
  return make_result(widest_shape(OLAP_FLOAT64), count, [=](const int64_t* state, Arena&) {
    const double sum = with_moments ? read_moments(state + word).sum : read_float_sum(state + word);
    return (0.0 + sum) / static_cast<double>(state[count]);
  });
}

AggregateResult plan_exact_average(const AggregateInput& input, StateBuilder& states) {
  const ExactSum sum(Measure::kSum, input, states);
  const auto count = static_cast<int>(states.require_value_count(input));
  return make_result(widest_shape(OLAP_NUMERIC), count, [=](const int64_t* state, Arena& arena) {
    if (sum.width() == SumWidth::kText) {
      return arena.copy(average(sum.decimal(state), state[count]).to_string());
    }
    std::array<char, kMaxAverageText> text{};
    return arena.copy(
        {text.data(), average(sum.unscaled(state), sum.scale(state), state[count], text.data())});
  });
}

AggregateResult plan_variance(OlapAggregateKind kind, const AggregateInput& input,
                              StateBuilder& states) {
  const bool sample = kind == OLAP_VAR_SAMP || kind == OLAP_STDDEV_SAMP;
  const bool take_root = kind == OLAP_STDDEV_POP || kind == OLAP_STDDEV_SAMP;
  const int64_t least_count = sample ? 2 : 1;
  const auto count = static_cast<int>(states.require_value_count(input));
  if (input.argument->shape().form == Form::kFloat) {
    const uint32_t word = states.require(Measure::kMoments, input).word;
    const auto of_floats = [=](const int64_t* state, Arena&) {
      const Moments moments = read_moments(state + word);
      const double result = moments.squared_deviations / (moments.count - (sample ? 1 : 0));
      return take_root ? std::sqrt(result) : result;
    };
    return make_result(widest_shape(OLAP_FLOAT64), count, of_floats, least_count);
  }
  const ExactSum sum(Measure::kSum, input, states);
  const ExactSum squares(Measure::kSumOfSquares, input, states);
  const auto of_decimals = [=](const int64_t* state, Arena& arena) {
    const std::optional<Decimal> result =
        variance(state[count], sum.decimal(state), squares.decimal(state), sample, take_root);
    return arena.copy(result.value_or(Decimal()).to_string());
  };
  return make_result(widest_shape(OLAP_NUMERIC), count, of_decimals, least_count);
}

AggregateResult plan_percentile(const OlapAggregate& aggregate, const AggregateInput& input,
                                StateBuilder& states) {
  const Shape& shape = input.argument->shape();
  const Slot list = states.require(Measure::kValueList, input);
  const auto count = static_cast<int>(states.require_value_count(input));
  const Percentile percentile{static_cast<const ValueList*>(list.accumulator), aggregate.fraction,
                              aggregate.descending};
  if (aggregate.kind == OLAP_PERCENTILE_CONT) {
    return make_result(widest_shape(OLAP_FLOAT64), count, [=](const int64_t* state, Arena&) {
      return percentile.continuous(state + list.word, state[count], shape.form);
    });
  }
  if (shape.form == Form::kBytes) {
    const BytesOrder order{shape.type, input.collation};
    return make_result(shape, count, [=](const int64_t* state, Arena& arena) {
      return arena.copy(percentile.discrete_bytes(state + list.word, state[count], order));
    });
  }
  return make_word_result(shape, count, [=](const int64_t* state) {
    return percentile.discrete_word(state + list.word, state[count]);
  });
}

AggregateResult plan_approximate_count(const AggregateInput& input, StateBuilder& states) {
  const uint32_t word = states.require(Measure::kDistinctSketch, input).word;
  return make_word_result(widest_shape(OLAP_INT64), kAlwaysPresent, [word](const int64_t* state) {
    checkpoint();
    return distinct_sketch::estimate(blob_bytes(state[word]));
  });
}

AggregateResult plan_approximate_percentile(double fraction, const AggregateInput& input,
                                            StateBuilder& states) {
  const uint32_t word = states.require(Measure::kQuantileSketch, input).word;
  return make_result(
      widest_shape(OLAP_FLOAT64), states.require_presence(input),
      [=](const int64_t* state, Arena&) {
        checkpoint();
        return quantile_sketch::quantile(blob_bytes(state[word]), fraction).value_or(0);
      });
}

AggregateResult plan_sketch(OlapAggregateKind kind, const AggregateInput& input,
                            StateBuilder& states) {
  const Measure measure =
      kind == OLAP_APPROX_PERCENTILE ? Measure::kQuantileSketch : Measure::kDistinctSketch;
  const uint32_t word = states.require(measure, input).word;
  return make_result(widest_shape(OLAP_OPAQUE), states.require_presence(input),
                     [word](const int64_t* state, Arena&) { return blob_bytes(state[word]); });
}

}  // namespace

AggregateResult plan_extreme(bool greatest, const AggregateInput& input, StateBuilder& states) {
  const Shape& shape = input.argument->shape();
  const uint32_t word = states.require(greatest ? Measure::kGreatest : Measure::kLeast, input).word;
  const int presence = states.require_presence(input);
  if (shape.form == Form::kBytes) {
    return make_result(shape, presence,
                       [word](const int64_t* state, Arena&) { return blob_bytes(state[word]); });
  }
  return make_word_result(shape, presence, [=](const int64_t* state) {
    return static_cast<int64_t>(state[word] ^ extreme_flip(greatest));
  });
}

AggregateResult plan_aggregate(const OlapAggregate& aggregate, const AggregateInput& input,
                               StateBuilder& states) {
  if (aggregate.yields_sketch) {
    return plan_sketch(aggregate.kind, input, states);
  }
  const bool of_floats = input.argument != nullptr && input.argument->shape().form == Form::kFloat;
  switch (aggregate.kind) {
    case OLAP_COUNT:
      return plan_count(input, states);
    case OLAP_SUM:
      return of_floats ? plan_float_sum(input, states) : plan_exact_sum(input, states);
    case OLAP_AVG:
      return of_floats ? plan_float_average(input, states) : plan_exact_average(input, states);
    case OLAP_VAR_POP:
    case OLAP_VAR_SAMP:
    case OLAP_STDDEV_POP:
    case OLAP_STDDEV_SAMP:
      return plan_variance(aggregate.kind, input, states);
    case OLAP_MIN:
    case OLAP_MAX:
      return plan_extreme(aggregate.kind == OLAP_MAX, input, states);
    case OLAP_PERCENTILE_CONT:
    case OLAP_PERCENTILE_DISC:
      return plan_percentile(aggregate, input, states);
    case OLAP_APPROX_COUNT_DISTINCT:
      return plan_approximate_count(input, states);
    case OLAP_APPROX_PERCENTILE:
      break;
  }
  return plan_approximate_percentile(aggregate.fraction, input, states);
}

}  // namespace olap
