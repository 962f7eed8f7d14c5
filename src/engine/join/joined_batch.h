// A batch of a join: rows of its input, each beside a row of its side.
#pragma once

#include "engine/join/side_table.h"

namespace olap {

// All columns keep their codes.
class JoinedBatch final : public CachingBatch {
 public:
  // `input` has a row for each of `side_rows`, or is nullptr if they all lack one.
  JoinedBatch(std::span<const Shape> shapes, Batch* input, const SideColumns& side,
              std::span<const uint32_t> side_rows, Arena& arena, Origin origin);

  [[nodiscard]] std::span<const uint32_t> side_rows() const { return side_rows_; }

  const CodeBook* code_book(int column) override;
  std::shared_ptr<const CodeBook> hold_code_book(int column) override;
  const uint32_t* codes(int column) override;
  WordRange bounds(int column) override;
  JoinedBatch& subset(Positions positions) override;
  Batch& base() override { return input_ != nullptr ? input_->base() : *this; }

 private:
  Vector compute(int column) override;
  [[nodiscard]] bool is_of_side(int column) const { return column >= input_columns_; }

  Batch* input_;
  const SideColumns& side_;
  std::span<const uint32_t> side_rows_;
  int input_columns_;
};

template <typename T>
std::span<const T> pick(const T* all, Positions positions, Arena& arena) {
  T* picked = arena.allocate<T>(positions.size());
  for (size_t i = 0; i < positions.size(); ++i) {
    picked[i] = all[positions[i]];
  }
  return {picked, positions.size()};
}

}  // namespace olap
