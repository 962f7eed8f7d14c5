// Long values make short batches, so that copying or comparing one takes bounded memory and time.
#pragma once

#include <cstddef>

#include "engine/values/vector.h"

namespace olap {

// What a batch of more than one row should not exceed.
inline constexpr size_t kMostBatchBytes = size_t{4} << 20;

// True if a full batch of the shape's values may exceed it.
inline bool may_be_long(const Shape& shape) {
  return shape.form == Form::kBytes && shape.max_length > kMostBatchBytes / kBatchRows;
}

// The most bytes that such values take in one row, as far as that is known.
inline size_t long_bytes(std::span<const Shape> shapes) {
  size_t bytes = 0;
  for (const Shape& shape : shapes) {
    bytes += may_be_long(shape) && shape.max_length != kUnknownLength ? shape.max_length : 0;
  }
  return bytes;
}

}  // namespace olap
