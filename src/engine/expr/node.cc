#include "engine/expr/node.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/expr/book_coding.h"

namespace olap {
namespace {

constexpr uint64_t kMaxCodingSize = uint64_t{1} << 31;

uint64_t word_count(WordRange range) {
  return range.empty() ? 0 : static_cast<uint64_t>(range.max - range.min) + 1;
}

class Input final : public Node {
 public:
  Input(int column, const Shape& shape) : Node(shape, {}), column_(column) {}

  Vector evaluate(Batch& batch) const override { return batch.values(column_); }
  [[nodiscard]] std::optional<int> as_input() const override { return column_; }

  CodingPtr coding(Batch& batch) const override {
    CodingPtr by_range = Node::coding(batch);
    const CodeBook* book = batch.code_book(column_);
    if (book == nullptr || book->max_code >= kMaxCodingSize) {
      return by_range;
    }
    return better_coding(std::move(by_range),
                         std::make_shared<BookCoding>(column_, shape(), batch));
  }

 private:
  int column_;
};

class Constant final : public Node {
 public:
  Constant(OlapType type, const OlapValue& value)
      : Node(shape_of(type, value), {}), value_(value) {}

  Vector evaluate(Batch& batch) const override { return Rows(batch).constant(value_, shape()); }
  [[nodiscard]] const OlapValue* as_constant() const override { return &value_; }
  CodingPtr coding(Batch& /*batch*/) const override { return share(coding_); }

 private:
  class SoleCoding final : public Coding {
   public:
    explicit SoleCoding(const Constant& node) : node_(&node) {}

    [[nodiscard]] uint32_t size() const override { return 1; }
    [[nodiscard]] bool is_universal() const override { return true; }
    const uint32_t* encode(Batch& batch) const override {
      return Rows(batch).generate<uint32_t>([](uint32_t) { return 0; });
    }
    Vector decode(std::span<const uint32_t> numbers, Arena& arena) const override {
      return Rows(numbers.size(), arena).constant(node_->value_, node_->shape());
    }

   private:
    const Constant* node_;
  };

  OlapValue value_;
  SoleCoding coding_{*this};
};

class Decision final : public BooleanNode {
 public:
  Decision(bool nullable, Traits traits, std::function<Truth(Batch&)> decide)
      : BooleanNode(nullable, traits), decide_(std::move(decide)) {}

  Truth truth(Batch& batch) const override { return decide_(batch); }

 private:
  std::function<Truth(Batch&)> decide_;
};

class Strict final : public Node {
 public:
  Strict(const Shape& shape, Traits traits, std::vector<NodePtr> arguments, Computation compute,
         PrefixTest is_settled_by)
      : Node(shape, traits.with(arguments)),
        arguments_(std::move(arguments)),
        compute_(std::move(compute)),
        is_settled_by_(std::move(is_settled_by)) {}

  [[nodiscard]] bool is_settled_by(std::string_view prefix) const override {
    if (is_settled_by_ && arguments_[0]->as_input()) {
      return is_settled_by_(prefix);
    }
    return std::ranges::all_of(arguments_, [prefix](const NodePtr& argument) {
      return argument->as_constant() != nullptr || argument->is_settled_by(prefix);
    });
  }

  Vector evaluate(Batch& batch) const override {
    Operands operands{Rows(batch), arguments_[0]->evaluate(batch),
                      arguments_.size() > 1 ? arguments_[1]->evaluate(batch) : Vector{}};
    operands.nulls = operands.either(operands.first.nulls, operands.second.nulls);
    return {compute_(operands), operands.nulls};
  }

 private:
  std::vector<NodePtr> arguments_;
  Computation compute_;
  PrefixTest is_settled_by_;
};

}  // namespace

Traits Traits::with(std::span<const NodePtr> arguments) const {
  Traits all = *this;
  for (const NodePtr& argument : arguments) {
    all.can_fail = all.can_fail || argument->traits().can_fail;
    all.costly = all.costly || argument->traits().costly;
    all.reads_prefix = all.reads_prefix || argument->traits().reads_prefix;
  }
  return all;
}

bool RangeCoding::suits(const Shape& shape) {
  return shape.form != Form::kBytes &&
         Int128{shape.range.max} - shape.range.min < Int128{kMaxCodingSize};
}

uint32_t RangeCoding::size() const {
  return word_count(node_->shape().range) + 1;
}

const uint32_t* RangeCoding::encode(Batch& batch) const {
  const Shape& shape = node_->shape();
  auto* numbers = Rows(batch).allocate<uint32_t>();
  const CodeBook* book = book_of(*node_, batch);
  if (book != nullptr && book->kind == CodeBook::Kind::kLinear && book->step == 1 &&
      book->divisor == 0 && book->shape.same_form(shape)) {
    const uint32_t* codes = batch.codes(*node_->as_input());
    if (book->base == shape.range.min && book->max_code < size()) {
      return codes;
    }
    kernels().shift_codes(codes, static_cast<uint32_t>(book->base - shape.range.min), size() - 1,
                          batch.size(), numbers);
    return numbers;
  }
  const Vector vector = node_->evaluate(batch);
  kernels().number_words(to_words(vector, shape, batch.size(), batch.arena()), vector.nulls,
                         shape.range.min - 1, size() - 1, batch.size(), numbers);
  return numbers;
}

Vector RangeCoding::decode(std::span<const uint32_t> numbers, Arena& arena) const {
  const Shape& shape = node_->shape();
  const Rows rows(numbers.size(), arena);
  const int64_t base = shape.range.min - 1;
  const int64_t* words = rows.generate<int64_t>([=](uint32_t row) { return base + numbers[row]; });
  const uint8_t* nulls = shape.nullable ? rows.within(words, {base, base}) : nullptr;
  return from_words(words, nulls, shape, rows.size(), arena);
}

CodingPtr Node::coding(Batch& /*batch*/) const {
  return RangeCoding::suits(shape()) ? share(range_coding_) : nullptr;
}

Shape boolean_shape(bool nullable) {
  return {.type = OLAP_BOOL, .nullable = nullable, .range = {0, 1}};
}

CodingPtr better_coding(CodingPtr left, CodingPtr right) {
  if (left == nullptr || right == nullptr) {
    return left == nullptr ? std::move(right) : std::move(left);
  }
  // A coding of one origin must be merged with the others by value, which is worth a larger array.
  const auto cost = [](const Coding& coding) {
    return uint64_t{coding.size()} * (coding.is_universal() ? 1 : 3);
  };
  return cost(*left) <= cost(*right) ? std::move(left) : std::move(right);
}

const CodeBook* book_of(const Node& node, Batch& batch) {
  const std::optional<int> column = node.as_input();
  return column ? batch.code_book(*column) : nullptr;
}

Shape united_shape(std::span<const NodePtr> nodes) {
  Shape shape = nodes[0]->shape();
  for (const NodePtr& node : nodes.subspan(1)) {
    shape = unite(shape, node->shape());
  }
  return shape;
}

Vector evaluate_as(const Node& node, const Shape& shape, Batch& batch) {
  const Rows rows(batch);
  if (const OlapValue* constant = node.as_constant()) {
    return rows.constant(*constant, shape);
  }
  const Shape& own = node.shape();
  const Vector vector = node.evaluate(batch);
  if (own.form == Form::kDecimal && shape.form == Form::kMixedDecimal && own.scale <= shape.scale) {
    const int64_t factor = mixed_word(power_of_ten(shape.scale - own.scale), 0);
    return {rows.affine(vector.words(), factor, own.scale), vector.nulls};
  }
  return widen(vector, own, shape, rows.size(), rows.arena());
}

NodePtr make_input(int column, const Shape& shape) {
  return std::make_shared<Input>(column, shape);
}

NodePtr make_constant(OlapType type, const OlapValue& value) {
  return std::make_shared<Constant>(type, value);
}

NodePtr make_predicate(bool nullable, Traits traits, std::function<Truth(Batch&)> decide) {
  return std::make_shared<Decision>(nullable, traits, std::move(decide));
}

NodePtr make_strict(Shape shape, Traits traits, std::vector<NodePtr> arguments, Computation compute,
                    PrefixTest is_settled_by) {
  traits.reads_prefix = is_settled_by != nullptr;
  shape.nullable = std::ranges::any_of(
      arguments, [](const NodePtr& argument) { return argument->shape().nullable; });
  shape.max_distinct = arguments.size() == 1 && arguments[0]->shape().form == Form::kBytes
                           ? arguments[0]->shape().max_distinct
                           : kUnknownCount;
  return std::make_shared<Strict>(shape, traits, std::move(arguments), std::move(compute),
                                  std::move(is_settled_by));
}

}  // namespace olap
