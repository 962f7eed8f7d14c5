#include "engine/join/joined_batch.h"

namespace olap {

JoinedBatch::JoinedBatch(std::span<const Shape> shapes, Batch* input, const SideColumns& side,
                         std::span<const uint32_t> side_rows, Arena& arena, Origin origin)
    : CachingBatch(shapes, static_cast<uint32_t>(side_rows.size()), arena, origin),
      input_(input),
      side_(side),
      side_rows_(side_rows),
      input_columns_(static_cast<int>(shapes.size() - side.size())) {}

Vector JoinedBatch::compute(int column) {
  if (is_of_side(column)) {
    return side_[column - input_columns_]->values(side_rows_, arena());
  }
  return input_ != nullptr ? input_->values(column)
                           : broadcast(OlapValue{}, shapes()[column], size(), arena());
}

const CodeBook* JoinedBatch::code_book(int column) {
  if (is_of_side(column)) {
    return side_[column - input_columns_]->book();
  }
  return input_ != nullptr ? input_->code_book(column) : nullptr;
}

std::shared_ptr<const CodeBook> JoinedBatch::hold_code_book(int column) {
  if (is_of_side(column)) {
    return {side_[column - input_columns_], code_book(column)};
  }
  return input_ != nullptr ? input_->hold_code_book(column) : nullptr;
}

const uint32_t* JoinedBatch::codes(int column) {
  return is_of_side(column) ? side_[column - input_columns_]->codes(side_rows_, arena())
                            : input_->codes(column);
}

WordRange JoinedBatch::bounds(int column) {
  return is_of_side(column) || input_ == nullptr ? shapes()[column].range : input_->bounds(column);
}

JoinedBatch& JoinedBatch::subset(Positions positions) {
  return arena().create<JoinedBatch>(
      shapes(), input_ != nullptr ? &input_->subset(positions) : nullptr, side_,
      pick(side_rows_.data(), positions, arena()), arena(), origin());
}

}  // namespace olap
