// Compiled expressions: PostgreSQL's values and errors, a batch at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "engine/abi/expression.h"
#include "engine/values/batch.h"

namespace olap {

// Numbers the rows so that rows with one number have one value of an expression; the reverse need
// not hold. Grouping uses the numbers as array indexes, and asks for values only at the end.
class Coding {
 public:
  Coding() = default;
  Coding(const Coding&) = delete;
  Coding& operator=(const Coding&) = delete;
  virtual ~Coding() = default;

  // Every number is less than this.
  [[nodiscard]] virtual uint32_t size() const = 0;
  // True if it serves the batches of every origin.
  [[nodiscard]] virtual bool is_universal() const { return false; }
  // True if different numbers stand for different words.
  [[nodiscard]] virtual bool is_one_to_one() const { return false; }
  // The book, if the numbers are the codes of a sorted dictionary of the values' bytes.
  [[nodiscard]] virtual const CodeBook* sorted_texts() const { return nullptr; }
  virtual const uint32_t* encode(Batch& batch) const = 0;
  // The values, in the expression's shape, of up to kBatchRows numbers that encode() has given.
  // They are valid while both the arena and this coding are.
  virtual Vector decode(std::span<const uint32_t> numbers, Arena& arena) const = 0;
};

// Shared by a job's workers. It raises errors only for rows of the batches that it is given.
class Expression {
 public:
  explicit Expression(const Shape& shape) : shape_(shape) {}
  Expression(const Expression&) = delete;
  Expression& operator=(const Expression&) = delete;
  virtual ~Expression() = default;

  [[nodiscard]] const Shape& shape() const { return shape_; }

  // Valid as long as the batch is.
  virtual Vector evaluate(Batch& batch) const = 0;

  // Of a boolean: 1 for each row where it is true, and 0 where it is false or NULL.
  virtual const uint8_t* test(Batch& batch) const = 0;

  // The input column, if the expression is nothing more than that.
  [[nodiscard]] virtual std::optional<int> as_input() const { return std::nullopt; }

  // False if no row can make it raise an error.
  [[nodiscard]] virtual bool can_fail() const { return true; }

  // The smallest coding known for all batches of this batch's origin, or nullptr. One that serves
  // every origin is the same object each time.
  virtual std::shared_ptr<const Coding> coding(Batch& batch) const = 0;

 private:
  Shape shape_;
};

using ExpressionPtr = std::shared_ptr<const Expression>;

// Called inside a job, outside run_parallel. `expr` must outlive the result.
ExpressionPtr compile(const OlapExpr& expr, std::span<const Shape> inputs);

// True if the two always have the same value.
bool same_expression(const OlapExpr& left, const OlapExpr& right);

}  // namespace olap
