#include "engine/expr/logic.h"

#include <algorithm>
#include <utility>

#include "engine/runtime/job.h"

namespace olap {
namespace {

// The node's truth in the rows that are not `settled`, which may be nullptr; arbitrary in the rest.
Truth truth_of_rest(const Node& node, Batch& batch, const uint8_t* settled) {
  const Rows rows(batch);
  checkpoint();
  if (!node.is_guarded() || !rows.any(settled)) {
    return node.truth(batch);
  }
  const Positions positions = rows.positions(rows.invert(settled));
  if (positions.empty()) {
    return {settled};
  }
  const auto spread = [&](const uint8_t* flags) {
    uint8_t* out = rows.flags(false);
    for (size_t i = 0; i < positions.size(); ++i) {
      out[positions[i]] = flags[i];
    }
    return out;
  };
  const Truth part = node.truth(batch.subset(positions));
  return {spread(part.holds), part.nulls == nullptr ? nullptr : spread(part.nulls)};
}

// An argument that is `decisive` settles the row.
NodePtr make_junction(std::vector<NodePtr> arguments, bool decisive) {
  const bool nullable = std::ranges::any_of(
      arguments, [](const NodePtr& argument) { return argument->shape().nullable; });
  const Traits traits = Traits{}.with(arguments);
  return make_predicate(
      nullable, traits, [arguments = std::move(arguments), decisive](Batch& batch) {
        const Rows rows(batch);
        Truth settled;
        for (const NodePtr& argument : arguments) {
          const Truth truth = truth_of_rest(*argument, batch, settled.holds);
          settled.holds =
              rows.either(settled.holds, decisive ? truth.holds : rows.negate(truth).holds);
          settled.nulls = rows.either(settled.nulls, truth.nulls);
        }
        settled.nulls = rows.except(settled.nulls, settled.holds);
        return decisive ? settled : rows.negate(settled);
      });
}

// Gives the node's values to the flagged rows of the result.
void assign(Patchwork& result, const uint8_t* flags, const Node& node, const Shape& shape,
            Batch& batch) {
  const Rows rows(batch);
  if (!rows.any(flags)) {
    return;
  }
  if (node.is_guarded()) {
    const Positions positions = rows.positions(flags);
    if (positions.size() < rows.size()) {
      result.scatter(positions, evaluate_as(node, shape, batch.subset(positions)));
      return;
    }
  }
  result.blend(flags, evaluate_as(node, shape, batch));
}

class Case final : public Node {
 public:
  Case(const Shape& shape, std::vector<NodePtr> conditions, std::vector<NodePtr> results)
      : Node(shape, Traits{}.with(conditions).with(results)),
        conditions_(std::move(conditions)),
        results_(std::move(results)) {}

  Vector evaluate(Batch& batch) const override {
    Patchwork result(Rows(batch), shape().form);
    for_each_arm(batch, [&](size_t arm, const uint8_t* flags) {
      assign(result, flags, *results_[arm], shape(), batch);
    });
    return result.result();
  }

  CodingPtr coding(Batch& batch) const override {
    const bool constant = std::ranges::all_of(
        results_, [](const NodePtr& result) { return result->as_constant() != nullptr; });
    return better_coding(Node::coding(batch), constant ? share(arm_coding_) : nullptr);
  }

 private:
  // Numbers the rows by their arm, when every result is a constant.
  class ArmCoding final : public Coding {
   public:
    explicit ArmCoding(const Case& node) : node_(&node) {}

    [[nodiscard]] uint32_t size() const override { return node_->results_.size(); }
    [[nodiscard]] bool is_universal() const override { return true; }

    const uint32_t* encode(Batch& batch) const override {
      const Rows rows(batch);
      auto* __restrict numbers = rows.generate<uint32_t>([](uint32_t) { return 0; });
      node_->for_each_arm(batch, [=](size_t arm, const uint8_t* __restrict flags) {
        for (size_t row = 0; row < rows.size(); ++row) {
          numbers[row] |= -uint32_t{flags[row]} & static_cast<uint32_t>(arm);
        }
      });
      return numbers;
    }

    Vector decode(std::span<const uint32_t> numbers, Arena& arena) const override {
      const auto* values = Rows(numbers.size(), arena).generate<OlapValue>([&](uint32_t row) {
        return *node_->results_[numbers[row]]->as_constant();
      });
      return from_values(values, 1, node_->shape(), numbers.size(), arena);
    }

   private:
    const Case* node_;
  };

  // Calls visit(arm, flags of the rows that take it).
  template <typename Visit>
  void for_each_arm(Batch& batch, Visit visit) const {
    const Rows rows(batch);
    const uint8_t* settled = nullptr;
    for (size_t arm = 0; arm < conditions_.size(); ++arm) {
      const uint8_t* holds = truth_of_rest(*conditions_[arm], batch, settled).holds;
      visit(arm, rows.except(holds, settled));
      settled = rows.either(settled, holds);
    }
    visit(conditions_.size(), settled == nullptr ? rows.flags(true) : rows.invert(settled));
  }

  std::vector<NodePtr> conditions_;
  std::vector<NodePtr> results_;  // one more than there are conditions
  ArmCoding arm_coding_{*this};
};

class Coalesce final : public Node {
 public:
  Coalesce(const Shape& shape, std::vector<NodePtr> arguments)
      : Node(shape, Traits{}.with(arguments)), arguments_(std::move(arguments)) {}

  Vector evaluate(Batch& batch) const override {
    Patchwork result(Rows(batch), shape().form, evaluate_as(*arguments_[0], shape(), batch));
    for (size_t i = 1; i < arguments_.size(); ++i) {
      checkpoint();
      assign(result, result.result().nulls, *arguments_[i], shape(), batch);
    }
    return {result.result().values, shape().nullable ? result.result().nulls : nullptr};
  }

 private:
  std::vector<NodePtr> arguments_;
};

}  // namespace

NodePtr make_and(std::vector<NodePtr> arguments) {
  return make_junction(std::move(arguments), false);
}

NodePtr make_or(std::vector<NodePtr> arguments) {
  return make_junction(std::move(arguments), true);
}

NodePtr make_not(const NodePtr& argument) {
  return make_predicate(argument->shape().nullable, argument->traits(), [argument](Batch& batch) {
    return Rows(batch).negate(argument->truth(batch));
  });
}

NodePtr make_is_null(const NodePtr& argument) {
  return make_predicate(false, argument->traits(), [argument](Batch& batch) {
    const Rows rows(batch);
    if (book_of(*argument, batch) != nullptr) {
      auto* flags = rows.allocate<uint8_t>();
      kernels().codes_within(batch.codes(*argument->as_input()), kNullCode, kNullCode, rows.size(),
                             flags);
      return Truth{flags};
    }
    const uint8_t* nulls = argument->evaluate(batch).nulls;
    return Truth{nulls != nullptr ? nulls : rows.flags(false)};
  });
}

NodePtr make_case(std::vector<NodePtr> arguments) {
  std::vector<NodePtr> conditions;
  std::vector<NodePtr> results;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const bool is_condition = i % 2 == 0 && i + 1 < arguments.size();
    (is_condition ? conditions : results).push_back(std::move(arguments[i]));
  }
  const Shape shape = united_shape(results);
  return std::make_shared<Case>(shape, std::move(conditions), std::move(results));
}

NodePtr make_coalesce(std::vector<NodePtr> arguments) {
  const auto never_null = std::ranges::find_if(
      arguments, [](const NodePtr& argument) { return !argument->shape().nullable; });
  const bool nullable = never_null == arguments.end();
  if (!nullable) {
    arguments.erase(never_null + 1, arguments.end());
  }
  if (arguments.size() == 1) {
    return arguments[0];
  }
  Shape shape = united_shape(arguments);
  shape.nullable = nullable;
  return std::make_shared<Coalesce>(shape, std::move(arguments));
}

}  // namespace olap
