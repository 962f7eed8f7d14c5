// A seeded table of awkward values, and filters evaluated on it one row at a time.
#pragma once

#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "engine/numeric/decimal.h"
#include "unit/scan/scan_harness.h"
#include "unit/support/stored_values.h"

namespace olap::test {

// Orders texts by their length first.
inline constexpr OlapCollation kShortFirst{
    [](const void*, OlapBytes left, OlapBytes right) {
      return left.size != right.size
                 ? (left.size < right.size ? -1 : 1)
                 : std::string_view(left.data, left.size).compare({right.data, right.size});
    },
    nullptr};

// PostgreSQL's order, of two values that are not NULL.
inline int order(OlapType type, const OlapValue& left, const OlapValue& right,
                 const OlapCollation* collation = nullptr) {
  const auto sign = [](auto a, auto b) { return a < b ? -1 : a > b ? 1 : 0; };
  if (type == OLAP_NUMERIC) {
    const auto decimal = [](const OlapValue& value) {
      return value.kind == OLAP_VALUE_BYTES ? Decimal::parse(bytes_of(value))
                                            : Decimal(value.integer, value.scale);
    };
    return compare(decimal(left), decimal(right));
  }
  if (left.kind == OLAP_VALUE_FLOAT) {
    const bool has_nan = std::isnan(left.real) || std::isnan(right.real);
    return has_nan ? sign(std::isnan(left.real), std::isnan(right.real))
                   : sign(left.real, right.real);
  }
  if (left.kind == OLAP_VALUE_INTEGER) {
    return sign(left.integer, right.integer);
  }
  return collation != nullptr
             ? collation->compare(nullptr, {left.data, left.size}, {right.data, right.size})
             : bytes_of(left).compare(bytes_of(right));
}

class RandomTable {
 public:
  // In this order, AND is the least of its operands and OR the greatest.
  enum Truth : uint8_t { kFalse, kUnknown, kTrue };

  RandomTable(uint64_t seed, const std::vector<OlapType>& types, int pool_size)
      : random_(seed), pool_size_(pool_size) {
    table.add_column(OLAP_INT64);
    for (const OlapType type : types) {
      table.add_column(type).encoding = static_cast<OlapEncoding>(below(3));
    }
    pools_.resize(table.columns.size());
    picks_.resize(table.columns.size());
    for (int i = 0; i < 3 && chance(2); ++i) {
      const int key = any_column();
      if (std::ranges::count(table.sort_by, key) == 0) {
        table.sort_by.push_back(key);
      }
    }
  }

  void add_segment(int rows, bool seal) {
    const size_t width = table.columns.size();
    std::vector<OlapValue> values(rows * width);
    for (size_t column = 1; column < width; ++column) {
      table.columns[column].indexes = static_cast<uint32_t>(below(8));
      draw_rows(static_cast<int>(column), rows);
      for (int row = 0; row < rows; ++row) {
        values[(row * width) + column] = value(static_cast<int>(column), row_count + row);
      }
    }
    for (int row = 0; row < rows; ++row) {
      values[row * width] = integer_value(row_count++);
    }
    store.write(table.get(), values, seal);
  }

  // The segments so far lack it.
  void add_late_column(OlapType type) {
    const OlapValue missing = chance(3) ? null_value() : draw_value(type, below(4), true);
    table.add_column(type, missing);
    pools_.push_back({missing});
    picks_.emplace_back(row_count, 0);
  }

  [[nodiscard]] const OlapValue& value(int column, int64_t row) const {
    return pools_[column][picks_[column][row]];
  }

  int any_column() { return 1 + below(static_cast<int>(table.columns.size()) - 1); }
  int below(int limit) { return static_cast<int>(random_() % limit); }
  bool chance(int one_in) { return below(one_in) == 0; }

  Filter draw_leaf(int column) {
    const OlapType type = table.columns[column].type;
    const Filter input = filters_.column(column);
    if (type == OLAP_BOOL && chance(2)) {
      return input;
    }
    if (chance(10)) {
      return filters_.apply(OLAP_EXPR_IS_NULL, {chance(3) ? draw_leaf(column) : input});
    }
    if (chance(4)) {
      std::vector<OlapValue> list(chance(4) ? 40 : 1 + below(4));
      std::ranges::generate(list, [&] { return draw_constant(column); });
      return filters_.in(column, list);
    }
    const auto comparison = static_cast<OlapComparison>(chance(3) ? 0 : below(6));
    const Filter constant = filters_.constant_for(column, draw_constant(column));
    const bool collated = type == OLAP_TEXT && comparison >= OLAP_LESS && chance(3);
    const OlapCollation* collation = collated ? &kShortFirst : nullptr;
    return chance(8) ? filters_.compare(constant, comparison, input, collation)
                     : filters_.compare(input, comparison, constant, collation);
  }

  Filter draw_filter(int depth) {
    if (depth == 0 || chance(3)) {
      return draw_leaf(any_column());
    }
    if (chance(4)) {
      return filters_.apply(OLAP_EXPR_NOT, {draw_filter(depth - 1)});
    }
    const int same_column = chance(3) ? any_column() : 0;
    std::vector<Filter> operands(2 + below(2));
    for (Filter& operand : operands) {
      operand = same_column > 0 ? draw_leaf(same_column) : draw_filter(depth - 1);
    }
    return filters_.apply(chance(2) ? OLAP_EXPR_AND : OLAP_EXPR_OR, operands);
  }

  // By row id.
  [[nodiscard]] std::vector<Truth> evaluate(const OlapExpr& expr) const {
    if (const OlapExpr* input = column_of_leaf(expr)) {
      std::vector<Truth> by_value;
      for (const OlapValue& value : pools_[input->index]) {
        by_value.push_back(evaluate_leaf(expr, input->type, value));
      }
      std::vector<Truth> truths(row_count);
      const int* pick = picks_[input->index].data();
      const Truth* known = by_value.data();
      for (Truth *truth = truths.data(), *end = truth + row_count; truth != end; ++truth) {
        *truth = known[*pick++];
      }
      return truths;
    }
    std::vector<Truth> truths = evaluate(*expr.args[0]);
    Truth* own = truths.data();
    for (int row = 0; row < row_count && expr.arg_count == 1; ++row) {
      const bool is_null = own[row] == kUnknown;
      own[row] = expr.kind == OLAP_EXPR_NOT ? Truth(kTrue - own[row]) : is_null ? kTrue : kFalse;
    }
    for (int i = 1; i < expr.arg_count; ++i) {
      const std::vector<Truth> operand = evaluate(*expr.args[i]);
      const Truth* other = operand.data();
      for (int row = 0; row < row_count; ++row) {
        own[row] = (own[row] < other[row]) == (expr.kind == OLAP_EXPR_AND) ? own[row] : other[row];
      }
    }
    return truths;
  }

  TestTable table;
  MemoryStore store;
  int row_count = 0;

 private:
  static const OlapExpr* column_of_leaf(const OlapExpr& expr) {
    if (expr.kind == OLAP_EXPR_INPUT) {
      return &expr;
    }
    const bool is_leaf = expr.kind == OLAP_EXPR_COMPARE || expr.kind == OLAP_EXPR_IN ||
                         (expr.kind == OLAP_EXPR_IS_NULL && expr.args[0]->kind == OLAP_EXPR_INPUT);
    return is_leaf ? expr.args[expr.args[0]->kind == OLAP_EXPR_INPUT ? 0 : 1] : nullptr;
  }

  static Truth test(OlapType type, const OlapValue& left, OlapComparison comparison,
                    const OlapValue& right, const OlapCollation* collation) {
    if (left.kind == OLAP_VALUE_NULL || right.kind == OLAP_VALUE_NULL) {
      return kUnknown;
    }
    const int sign = order(type, left, right, collation);
    const bool holds[] = {sign == 0, sign != 0, sign<0, sign <= 0, sign> 0, sign >= 0};
    return holds[comparison] ? kTrue : kFalse;
  }

  static Truth evaluate_leaf(const OlapExpr& expr, OlapType type, const OlapValue& value) {
    if (expr.kind == OLAP_EXPR_IS_NULL) {
      return value.kind == OLAP_VALUE_NULL ? kTrue : kFalse;
    }
    if (expr.kind == OLAP_EXPR_INPUT) {
      return test(type, value, OLAP_EQUAL, integer_value(1), nullptr);
    }
    if (expr.kind == OLAP_EXPR_COMPARE) {
      const auto side = [&](int i) {
        return expr.args[i]->kind == OLAP_EXPR_INPUT ? value : expr.args[i]->value;
      };
      return test(type, side(0), expr.comparison, side(1), expr.collation);
    }
    Truth truth = kFalse;
    for (int i = 0; i < expr.list_count; ++i) {
      truth = std::max(truth, test(type, value, OLAP_EQUAL, expr.list[i], nullptr));
    }
    return truth;
  }

  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<int>(choices.size()))];
  }

  template <typename Integer>
  OlapValue draw_integer(int style) {
    using Limits = std::numeric_limits<Integer>;
    if (style == 3) {
      return integer_value(chance(8) ? one_of<Integer>({Limits::min(), Limits::max(), 0})
                                     : static_cast<Integer>(random_()));
    }
    return integer_value((below(2 * pool_size_) - pool_size_) * (style == 2 ? 7 : 1));
  }

  OlapValue draw_float(int style, bool single) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    double real = (below(2 * pool_size_) - pool_size_) / (style == 2 ? 3.0 : 10.0);
    if (style % 2 == 1 && chance(3)) {
      real = one_of({std::nan(""), -std::nan(""), kInfinity, -kInfinity, 0.0, -0.0, 1e-320, 0.1});
    }
    return float_value(single ? static_cast<float>(real) : real);
  }

  OlapValue draw_numeric(int style) {
    if (style == 3 && chance(3)) {
      return text_value(one_of<const char*>(
          {"NaN", "Infinity", "-Infinity", "123456789012345678901234567890",
           "0.10000000000000000000", "-99999999999999999999.5", "0.00000000000000000001",
           "-0.10000000000000000001", "9223372036854775808", "1.000000000000000000001"}));
    }
    const int64_t digits = below(2 * pool_size_) - pool_size_;
    const int zeros = style >= 2 ? below(3) : 0;
    return decimal_value(digits * power_of_ten(zeros), (style == 0 ? 2 : 1) + zeros);
  }

  OlapValue draw_text(int style, bool uuid) {
    // Summaries keep less than this of a bound.
    std::string text(uuid ? 13 : style == 3 ? 31 : 0, 'p');
    for (int length = uuid ? 3 : below(style + 3); length > 0; --length) {
      text += one_of({'a', 'b', 'p', '\x01', '\xe9'});
    }
    return text_value(text);
  }

  // A value that is not `storable` may need a wider type.
  OlapValue draw_value(OlapType type, int style, bool storable) {
    switch (type) {
      case OLAP_BOOL:
        return integer_value(below(2));
      case OLAP_INT16:
        return storable ? draw_integer<int16_t>(style) : draw_integer<int64_t>(style);
      case OLAP_DATE:
        return draw_integer<int32_t>(style);
      case OLAP_FLOAT32:
      case OLAP_FLOAT64:
        return draw_float(style, storable && type == OLAP_FLOAT32);
      case OLAP_NUMERIC:
        return draw_numeric(style);
      case OLAP_TEXT:
      case OLAP_UUID:
        return draw_text(style, type == OLAP_UUID);
      default:
        return draw_integer<int64_t>(style);
    }
  }

  // Draws new values for a segment, and lays them out evenly, skewed, in order or in runs.
  void draw_rows(int column, int rows) {
    const OlapType type = table.columns[column].type;
    const int style = below(4);
    std::vector<OlapValue> fresh(chance(3) ? 1 + below(6) : 1 + below(pool_size_));
    std::ranges::generate(fresh, [&] { return draw_value(type, style, true); });
    std::ranges::sort(fresh, [&](const auto& a, const auto& b) { return order(type, a, b) < 0; });
    if (chance(2)) {
      fresh.front() = null_value();
    }
    const int size = static_cast<int>(fresh.size());
    const int first = static_cast<int>(pools_[column].size());
    pools_[column].insert(pools_[column].end(), fresh.begin(), fresh.end());
    const int layout = below(5);
    for (int row = 0, pick = 0; row < rows; ++row) {
      const int rising = static_cast<int>(int64_t{row} * size / rows);
      pick = layout == 0   ? below(size)
             : layout == 1 ? below(1 + below(1 + below(size)))
             : layout == 2 ? rising
             : layout == 3 ? std::min(size - 1, rising + below(3))
                           : (chance(200) ? below(size) : pick);
      picks_[column].push_back(first + pick);
    }
  }

  OlapValue draw_constant(int column) {
    if (chance(4)) {
      return chance(8) ? null_value() : draw_value(table.columns[column].type, below(4), false);
    }
    return pools_[column][below(static_cast<int>(pools_[column].size()))];
  }

  std::mt19937_64 random_;
  int pool_size_;
  Filters filters_{table};
  // By column: the values drawn, and which of them each row has.
  std::vector<std::vector<OlapValue>> pools_;
  std::vector<std::vector<int>> picks_;
};

}  // namespace olap::test
