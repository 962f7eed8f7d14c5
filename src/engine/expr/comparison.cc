#include "engine/expr/comparison.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/expr/constant_bounds.h"
#include "engine/expr/logic.h"
#include "engine/expr/tuple_set.h"
#include "engine/numeric/numeric_text.h"
#include "engine/runtime/job.h"
#include "engine/values/bytes_order.h"

namespace olap {
namespace {

// A longer IN list is searched, and not compared item by item.
constexpr size_t kShortList = 8;

bool is_numeric_text(const Shape& shape) {
  return shape.type == OLAP_NUMERIC && shape.form == Form::kBytes;
}

// Compares two vectors row by row.
class Comparer {
 public:
  Comparer(const Node& left, const Node& right, const OlapCollation* collation = nullptr)
      : left_(left.shape()),
        right_(right.shape()),
        common_(left_.type == OLAP_NUMERIC ? unite(left_, right_) : left_),
        collation_(collation) {}

  [[nodiscard]] bool is_costly() const { return collation_ != nullptr || is_numeric_text(common_); }

  // Arbitrary where either is NULL.
  const uint8_t* compare(OlapComparison comparison, Vector left, Vector right, Rows rows) const {
    if (common_.type == OLAP_NUMERIC) {
      left = widen(left, left_, common_, rows.size(), rows.arena());
      right = widen(right, right_, common_, rows.size(), rows.arena());
    }
    if (comparison == OLAP_GREATER || comparison == OLAP_LESS_EQUAL) {
      std::swap(left, right);
    }
    const bool equality = comparison == OLAP_EQUAL || comparison == OLAP_NOT_EQUAL;
    const uint8_t* flags = common_.form == Form::kBytes
                               ? compare_bytes(equality, left.bytes(), right.bytes(), rows)
                               : rows.zip(equality ? kernels().equal : kernels().less,
                                          ranks(left, rows), ranks(right, rows));
    const bool opposite = comparison == OLAP_NOT_EQUAL || comparison == OLAP_LESS_EQUAL ||
                          comparison == OLAP_GREATER_EQUAL;
    return opposite ? rows.invert(flags) : flags;
  }

 private:
  // Integers that compare as the values do.
  [[nodiscard]] const int64_t* ranks(const Vector& vector, Rows rows) const {
    if (common_.form == Form::kFloat) {
      return rows.map(kernels().float_ranks, vector.floats());
    }
    const int64_t* words = vector.words();
    if (common_.form == Form::kMixedDecimal) {
      return rows.generate<int64_t>([=](uint32_t row) { return words[row] & ~kDisplayScaleMask; });
    }
    return words;
  }

  // Equal, or else less.
  const uint8_t* compare_bytes(bool equality, const std::string_view* left,
                               const std::string_view* right, Rows rows) const {
    if (equality && common_.type != OLAP_NUMERIC) {
      return rows.generate<uint8_t>([&](uint32_t row) { return left[row] == right[row]; });
    }
    const BytesOrder order{common_.type, collation_};
    return rows.generate<uint8_t>([&](uint32_t row) {
      const int sign = order.compare(left[row], right[row]);
      return equality ? sign == 0 : sign < 0;
    });
  }

  Shape left_;
  Shape right_;
  Shape common_;
  const OlapCollation* collation_;
};

class Comparison : public BooleanNode {
 public:
  Comparison(OlapComparison comparison, const NodePtr& left, const NodePtr& right,
             const Comparer& comparer)
      : BooleanNode(left->shape().nullable || right->shape().nullable,
                    Traits{.costly = comparer.is_costly()}.with({{left, right}})),
        comparison_(comparison),
        left_(left),
        right_(right),
        comparer_(comparer) {}

  Truth truth(Batch& batch) const override {
    const Rows rows(batch);
    const Vector left = left_->evaluate(batch);
    const Vector right = right_->evaluate(batch);
    const uint8_t* nulls = rows.either(left.nulls, right.nulls);
    return {rows.except(comparer_.compare(comparison_, left, right, rows), nulls), nulls};
  }

 protected:
  OlapComparison comparison_;
  NodePtr left_;
  NodePtr right_;

 private:
  Comparer comparer_;
};

// With a constant on the right that is not NULL, in the order of words or bytes.
class ConstantComparison final : public Comparison {
 public:
  ConstantComparison(OlapComparison comparison, const NodePtr& left, const NodePtr& right)
      : Comparison(comparison, left, right, Comparer(*left, *right)) {
    if (left->shape().form != Form::kBytes) {
      words_ = equal_words(left->shape(), *right->as_constant()).range(comparison);
    }
  }

  Truth truth(Batch& batch) const override {
    const CodeBook* book = book_of(*left_, batch);
    const bool by_codes = book != nullptr && book->ordered;
    if (!by_codes && left_->shape().form == Form::kBytes) {
      return Comparison::truth(batch);
    }
    const Truth truth = by_codes ? within_codes(*book, batch) : within_words(batch);
    return comparison_ == OLAP_NOT_EQUAL ? Rows(batch).negate(truth) : truth;
  }

 private:
  Truth within_words(Batch& batch) const {
    const Rows rows(batch);
    const Vector vector = left_->evaluate(batch);
    const int64_t* words = to_words(vector, left_->shape(), rows.size(), rows.arena());
    return {rows.except(rows.within(words, words_), vector.nulls), vector.nulls};
  }

  Truth within_codes(const CodeBook& book, Batch& batch) const {
    const Rows rows(batch);
    const uint32_t* codes = batch.codes(*left_->as_input());
    const auto within = [&](int64_t min, int64_t max) {
      if (min > max) {
        return rows.flags(false);
      }
      auto* flags = rows.allocate<uint8_t>();
      kernels().codes_within(codes, min, max, rows.size(), flags);
      return flags;
    };
    const WordRange range = equal_codes(book, *right_->as_constant()).range(comparison_);
    return {within(std::max<int64_t>(range.min, 1),
                   std::min(range.max, static_cast<int64_t>(book.max_code))),
            book.shape.nullable ? within(kNullCode, kNullCode) : nullptr};
  }

  WordRange words_;
};

class NullIf final : public Node {
 public:
  NullIf(const Shape& shape, const NodePtr& left, const NodePtr& right)
      : Node(shape, Traits{}.with({{left, right}})),
        left_(left),
        right_(right),
        comparer_(*left, *right) {}

  Vector evaluate(Batch& batch) const override {
    const Rows rows(batch);
    const Vector left = left_->evaluate(batch);
    const Vector right = right_->evaluate(batch);
    const uint8_t* equal = comparer_.compare(OLAP_EQUAL, left, right, rows);
    const uint8_t* nulls = rows.either(left.nulls, rows.except(equal, right.nulls));
    if (shape().form != Form::kBytes) {
      return {left.values, nulls};
    }
    return {rows.generate<std::string_view>(
                [=](uint32_t row) { return nulls[row] != 0 ? "" : left.bytes()[row]; }),
            nulls};
  }

 private:
  NodePtr left_;
  NodePtr right_;
  Comparer comparer_;
};

class Extreme final : public Node {
 public:
  Extreme(OlapComparison comparison, const Shape& shape, std::vector<NodePtr> arguments,
          const OlapCollation* collation)
      : Node(shape, Traits{.costly = collation != nullptr}.with(arguments)),
        comparison_(comparison),
        arguments_(std::move(arguments)),
        comparer_(*this, *this, collation) {}

  Vector evaluate(Batch& batch) const override {
    const Rows rows(batch);
    Patchwork result(rows, shape().form, evaluate_as(*arguments_[0], shape(), batch));
    for (const NodePtr& argument : std::span(arguments_).subspan(1)) {
      checkpoint();
      const Vector next = evaluate_as(*argument, shape(), batch);
      const uint8_t* beyond = comparer_.compare(comparison_, next, result.result(), rows);
      result.blend(rows.except(rows.either(beyond, result.result().nulls), next.nulls), next);
    }
    return {result.result().values, shape().nullable ? result.result().nulls : nullptr};
  }

 private:
  OlapComparison comparison_;
  std::vector<NodePtr> arguments_;
  Comparer comparer_;
};

// Looks the operand up among constants that are not NULL.
class Membership final : public BooleanNode {
 public:
  Membership(const NodePtr& operand, std::span<const OlapValue> list)
      : BooleanNode(
            operand->shape().nullable,
            Traits{.costly = list.size() > kShortList || operand->shape().form == Form::kBytes}
                .with({&operand, 1})),
        operand_(operand) {
    const Shape& shape = operand->shape();
    Arena arena;
    for (const OlapValue& item : list) {
      checkpoint();
      if (shape.form == Form::kBytes) {
        const OlapValue key = key_of(from_values(&item, 1, shape, 1, arena).bytes()[0]);
        texts_.insert(&key);
        arena.reset();
      } else if (const WordRange run = equal_words(shape, item).range(OLAP_EQUAL); !run.empty()) {
        runs_.push_back(run);
      }
    }
    std::ranges::sort(runs_, {}, &WordRange::min);
  }

  Truth truth(Batch& batch) const override {
    const Rows rows(batch);
    const Vector vector = operand_->evaluate(batch);
    const Shape& shape = operand_->shape();
    const uint8_t* found =
        shape.form == Form::kBytes
            ? find_bytes(vector.bytes(), rows)
            : find_words(to_words(vector, shape, rows.size(), rows.arena()), rows);
    return {rows.except(found, vector.nulls), vector.nulls};
  }

 private:
  [[nodiscard]] OlapValue key_of(std::string_view bytes) const {
    const bool numeric = operand_->shape().type == OLAP_NUMERIC;
    return bytes_value(numeric ? canonical_numeric_text(bytes) : bytes);
  }

  const uint8_t* find_bytes(const std::string_view* texts, Rows rows) const {
    return rows.generate<uint8_t>([&](uint32_t row) {
      const OlapValue key = key_of(texts[row]);
      return texts_.find(&key, texts_.hash_of(&key)) != TupleSet::kAbsent;
    });
  }

  const uint8_t* find_words(const int64_t* words, Rows rows) const {
    if (runs_.size() <= kShortList) {
      const uint8_t* found = rows.flags(false);
      for (const WordRange& run : runs_) {
        found = rows.either(found, rows.within(words, run));
      }
      return found;
    }
    return rows.generate<uint8_t>([&](uint32_t row) {
      const WordRange* run = runs_.data();
      for (size_t count = runs_.size(); count > 1; count -= count / 2) {
        run += run[count / 2].min <= words[row] ? count / 2 : 0;  // without a branch
      }
      return run->min <= words[row] && words[row] <= run->max;
    });
  }

  NodePtr operand_;
  std::vector<WordRange> runs_;
  TupleSet texts_{1};
};

}  // namespace

NodePtr make_comparison(OlapComparison comparison, const NodePtr& left, const NodePtr& right,
                        const OlapCollation* collation) {
  const OlapValue* constant = right->as_constant();
  if (constant == nullptr && left->as_constant() != nullptr) {
    return make_comparison(olap_mirrored_comparison(comparison), right, left, collation);
  }
  if (comparison == OLAP_EQUAL || comparison == OLAP_NOT_EQUAL) {
    collation = nullptr;
  }
  if (constant != nullptr && constant->kind != OLAP_VALUE_NULL && collation == nullptr &&
      !is_numeric_text(left->shape())) {
    return std::make_shared<ConstantComparison>(comparison, left, right);
  }
  return std::make_shared<Comparison>(comparison, left, right, Comparer(*left, *right, collation));
}

NodePtr make_is_distinct(const NodePtr& left, const NodePtr& right) {
  const Comparer comparer(*left, *right);
  const Traits traits = Traits{.costly = comparer.is_costly()}.with({{left, right}});
  return make_predicate(false, traits, [=](Batch& batch) {
    const Rows rows(batch);
    const Vector first = left->evaluate(batch);
    const Vector second = right->evaluate(batch);
    const uint8_t* differ = rows.except(comparer.compare(OLAP_NOT_EQUAL, first, second, rows),
                                        rows.either(first.nulls, second.nulls));
    const uint8_t* one_null =
        rows.either(rows.except(first.nulls, second.nulls), rows.except(second.nulls, first.nulls));
    return Truth{rows.either(differ, one_null)};
  });
}

NodePtr make_null_if(const NodePtr& left, const NodePtr& right) {
  Shape shape = left->shape();
  shape.nullable = true;
  const OlapValue* constant = right->as_constant();
  // NULLIF(x, 0) guards most divisions, which can then go unchecked.
  if (constant != nullptr && constant->kind == OLAP_VALUE_INTEGER &&
      constant->integer == shape.range.min && shape.range.min < shape.range.max) {
    ++shape.range.min;
  }
  return std::make_shared<NullIf>(shape, left, right);
}

NodePtr make_extreme(OlapComparison comparison, std::vector<NodePtr> arguments,
                     const OlapCollation* collation) {
  Shape shape = united_shape(arguments);
  for (const NodePtr& argument : arguments) {
    const Shape& own = argument->shape();
    shape.nullable = shape.nullable && own.nullable;
    if (own.nullable || own.form != Form::kInteger || own.range.empty()) {
      continue;
    }
    if (comparison == OLAP_LESS) {
      shape.range.max = std::min(shape.range.max, own.range.max);
    } else {
      shape.range.min = std::max(shape.range.min, own.range.min);
    }
  }
  return std::make_shared<Extreme>(comparison, shape, std::move(arguments), collation);
}

NodePtr make_in(const NodePtr& operand, std::span<const OlapValue> list) {
  std::vector<OlapValue> values;
  std::ranges::copy_if(list, std::back_inserter(values),
                       [](const OlapValue& item) { return item.kind != OLAP_VALUE_NULL; });
  std::vector<NodePtr> alternatives;
  if (operand->as_input() && !values.empty() && values.size() <= kShortList) {
    for (const OlapValue& value : values) {
      alternatives.push_back(
          make_comparison(OLAP_EQUAL, operand, make_constant(operand->shape().type, value)));
    }
  } else {
    alternatives.push_back(std::make_shared<Membership>(operand, values));
  }
  if (values.size() < list.size()) {
    alternatives.push_back(make_constant(OLAP_BOOL, {}));
  }

  return alternatives.size() == 1 ? alternatives[0] : make_or(std::move(alternatives));
}

}  // namespace olap
