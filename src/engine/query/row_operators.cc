#include "engine/query/row_operators.h"

#include <optional>
#include <utility>
#include <vector>

#include "engine/expr/expression.h"
#include "engine/group/state_layout.h"

namespace olap {
namespace {

// What the operators with one input and a list of expressions share.
class RowOperator : public Operator {
 public:
  RowOperator(std::unique_ptr<Operator> input, OlapExprList list) : input_(std::move(input)) {
    for (const OlapExpr* expr : std::span(list.items, list.count)) {
      expressions_.push_back(compile(*expr, input_->shapes()));
    }
  }

  [[nodiscard]] uint64_t max_rows() const final { return input_->max_rows(); }
  int open() final { return input_->open(); }

 protected:
  [[nodiscard]] Operator& input() const { return *input_; }
  [[nodiscard]] std::span<const ExpressionPtr> expressions() const { return expressions_; }

 private:
  std::unique_ptr<Operator> input_;
  std::vector<ExpressionPtr> expressions_;
};

class Filter final : public RowOperator {
 public:
  using RowOperator::RowOperator;

  [[nodiscard]] std::span<const Shape> shapes() const override { return input().shapes(); }

  Batch* next(int worker) override {
    while (Batch* rows = input().next(worker)) {
      for (const ExpressionPtr& condition : expressions()) {
        rows = rows != nullptr ? rows_passing(*condition, *rows) : nullptr;
      }
      if (rows != nullptr) {
        return rows;
      }
    }
    return nullptr;
  }
};

// A column that is one of the input's keeps its codes and bounds.
class ProjectedBatch final : public CachingBatch {
 public:
  ProjectedBatch(std::span<const Shape> shapes, std::span<const ExpressionPtr> columns,
                 Batch& input)
      : CachingBatch(shapes, input.size(), input.arena(), input.origin()),
        columns_(columns),
        input_(input) {}

  const CodeBook* code_book(int column) override {
    const std::optional<int> source = columns_[column]->as_input();
    return source ? input_.code_book(*source) : nullptr;
  }

  std::shared_ptr<const CodeBook> hold_code_book(int column) override {
    const std::optional<int> source = columns_[column]->as_input();
    return source ? input_.hold_code_book(*source) : nullptr;
  }

  const uint32_t* codes(int column) override {
    const std::optional<int> source = columns_[column]->as_input();
    return source ? input_.codes(*source) : nullptr;
  }

  WordRange bounds(int column) override {
    const std::optional<int> source = columns_[column]->as_input();
    return source ? input_.bounds(*source) : shapes()[column].range;
  }

  Batch& subset(Positions positions) override {
    return arena().create<ProjectedBatch>(shapes(), columns_, input_.subset(positions));
  }

 private:
  Vector compute(int column) override { return columns_[column]->evaluate(input_); }

  std::span<const ExpressionPtr> columns_;
  Batch& input_;
};

class Projection final : public RowOperator {
 public:
  Projection(std::unique_ptr<Operator> input, OlapExprList columns)
      : RowOperator(std::move(input), columns) {
    for (const ExpressionPtr& column : expressions()) {
      shapes_.push_back(column->shape());
    }
  }

  [[nodiscard]] std::span<const Shape> shapes() const override { return shapes_; }

  void offer_threshold(int column, const std::shared_ptr<const Threshold>& bound) override {
    if (const std::optional<int> source = expressions()[column]->as_input()) {
      input().offer_threshold(*source, bound);
    }
  }

  Batch* next(int worker) override {
    Batch* rows = input().next(worker);
    return rows != nullptr ? &rows->arena().create<ProjectedBatch>(shapes_, expressions(), *rows)
                           : nullptr;
  }

 private:
  std::vector<Shape> shapes_;
};

}  // namespace

std::unique_ptr<Operator> make_filter(std::unique_ptr<Operator> input, OlapExprList conditions) {
  return std::make_unique<Filter>(std::move(input), conditions);
}

std::unique_ptr<Operator> make_projection(std::unique_ptr<Operator> input, OlapExprList columns) {
  return std::make_unique<Projection>(std::move(input), columns);
}

}  // namespace olap
