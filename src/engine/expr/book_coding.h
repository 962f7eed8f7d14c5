// Numbers the values of a stored column by its own codes, in one segment.
#pragma once

#include <memory>

#include "engine/expr/expression.h"
#include "engine/values/vector_kernels.h"

namespace olap {

class BookCoding final : public Coding {
 public:
  // The batch has a book for the column, of fewer than 2^32 codes.
  BookCoding(int column, const Shape& shape, Batch& batch)
      : column_(column), shape_(shape), book_(batch.hold_code_book(column)) {}

  [[nodiscard]] const CodeBook& book() const { return *book_; }

  [[nodiscard]] uint32_t size() const override { return book_->max_code + 1; }
  [[nodiscard]] const CodeBook* sorted_texts() const override {
    return book_->kind == CodeBook::Kind::kBytes && book_->ordered ? book_.get() : nullptr;
  }
  const uint32_t* encode(Batch& batch) const override { return batch.codes(column_); }
  Vector decode(std::span<const uint32_t> numbers, Arena& arena) const override {
    Vector vector = book_->decode(numbers, shape_, arena);
    // A sweep includes NULL's code if any segment has a NULL. Here it would pass for a value.
    if (shape_.nullable && !book_->shape.nullable) {
      auto* nulls = arena.allocate<uint8_t>(numbers.size());
      vector.nulls = flag_null_codes(numbers.data(), numbers.size(), nulls) ? nulls : nullptr;
    }
    return vector;
  }

 private:
  int column_;
  Shape shape_;
  std::shared_ptr<const CodeBook> book_;
};

}  // namespace olap
