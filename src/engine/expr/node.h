// What all compiled expressions share, and the simplest of them.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/expr/expression.h"
#include "engine/expr/rows.h"

namespace olap {

class Node;
using NodePtr = std::shared_ptr<const Node>;
using CodingPtr = std::shared_ptr<const Coding>;

// Of a node together with all below it.
struct Traits {
  bool can_fail = false;
  bool costly = false;        // far slower per row than a look-up in a table
  bool reads_prefix = false;  // Node::is_settled_by may be true

  [[nodiscard]] Traits with(std::span<const NodePtr> arguments) const;
};

// Numbers a node's values by their words: 0 is NULL, and 1 the least.
class RangeCoding : public Coding {
 public:
  explicit RangeCoding(const Node& node) : node_(&node) {}

  [[nodiscard]] static bool suits(const Shape& shape);

  [[nodiscard]] uint32_t size() const override;
  [[nodiscard]] bool is_universal() const override { return true; }
  [[nodiscard]] bool is_one_to_one() const override { return true; }
  const uint32_t* encode(Batch& batch) const override;
  Vector decode(std::span<const uint32_t> numbers, Arena& arena) const override;

 private:
  const Node* node_;
};

class Node : public Expression, public std::enable_shared_from_this<Node> {
 public:
  Node(const Shape& shape, Traits traits) : Expression(shape), traits_(traits) {}

  // Of a boolean.
  virtual Truth truth(Batch& batch) const { return Rows(batch).truth(evaluate(batch)); }
  const uint8_t* test(Batch& batch) const final { return truth(batch).holds; }

  [[nodiscard]] virtual const OlapValue* as_constant() const { return nullptr; }
  // Of a function of one column: true if it has one value for all texts that start so.
  [[nodiscard]] virtual bool is_settled_by(std::string_view /*prefix*/) const { return false; }
  [[nodiscard]] const Traits& traits() const { return traits_; }
  [[nodiscard]] bool can_fail() const final { return traits_.can_fail; }
  // True if it should see only the rows that need it.
  [[nodiscard]] bool is_guarded() const { return traits_.can_fail || traits_.costly; }

  CodingPtr coding(Batch& batch) const override;

 protected:
  // A pointer to a member that keeps the node alive.
  [[nodiscard]] CodingPtr share(const Coding& member) const {
    return {shared_from_this(), &member};
  }

 private:
  Traits traits_;
  RangeCoding range_coding_{*this};
};

Shape boolean_shape(bool nullable);

// A boolean that is computed as flags.
class BooleanNode : public Node {
 public:
  BooleanNode(bool nullable, Traits traits) : Node(boolean_shape(nullable), traits) {}

  Truth truth(Batch& batch) const override = 0;
  Vector evaluate(Batch& batch) const final { return Rows(batch).booleans(truth(batch)); }
};

// The better of two codings, either of which may be nullptr.
CodingPtr better_coding(CodingPtr left, CodingPtr right);

// The book of a node that is a coded column, or nullptr.
const CodeBook* book_of(const Node& node, Batch& batch);

// The narrowest shape that holds the values of all the nodes, which have one type.
Shape united_shape(std::span<const NodePtr> nodes);
// The node's values in a shape that holds them all.
Vector evaluate_as(const Node& node, const Shape& shape, Batch& batch);

NodePtr make_input(int column, const Shape& shape);
NodePtr make_constant(OlapType type, const OlapValue& value);
NodePtr make_predicate(bool nullable, Traits traits, std::function<Truth(Batch&)> decide);

// The arguments of a function that is NULL if any of them is.
struct Operands : Rows {
  Vector first;
  Vector second;
  const uint8_t* nulls = nullptr;

  // Whether a row that is not NULL has its flag set.
  [[nodiscard]] bool any_live(const uint8_t* flags) const { return any(except(flags, nulls)); }
};

// Gives the array of a vector.
using Computation = std::function<const void*(const Operands&)>;

// Node::is_settled_by, for the prefix of a function's one argument.
using PrefixTest = std::function<bool(std::string_view prefix)>;

// Such a function of one or two arguments. `shape` and `traits` need not account for them.
NodePtr make_strict(Shape shape, Traits traits, std::vector<NodePtr> arguments, Computation compute,
                    PrefixTest is_settled_by = nullptr);

}  // namespace olap
