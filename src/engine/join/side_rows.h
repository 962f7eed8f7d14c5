// Rows of a join's side as the shim gave them: keys first, then columns.
#pragma once

#include <cstdint>
#include <span>

#include "engine/runtime/growing_array.h"
#include "engine/values/shape.h"

namespace olap {

class SideRows {
 public:
  SideRows(size_t width, size_t key_count) : width_(width), key_count_(key_count) {}

  // Copies the rows and their bytes.
  void append(const OlapValue* values, size_t count);
  void clear();
  // Moves the rows that have a NULL key to the end, and returns how many precede them.
  uint32_t set_null_keys_aside();

  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] size_t width() const { return width_; }
  [[nodiscard]] size_t key_count() const { return key_count_; }
  [[nodiscard]] const OlapValue* row(size_t number) const {
    return values_.data() + (number * width_);
  }
  // About the most that they and their SideTable take together.
  [[nodiscard]] size_t table_bytes() const;

 private:
  size_t width_;
  size_t key_count_;
  uint32_t size_ = 0;
  size_t text_count_ = 0;
  size_t text_bytes_ = 0;
  GrowingArray<OlapValue> values_;
  Arena text_;
};

// A value that is identical to that of every equal key: 1.5 for 1.50, and 0 for -0.
OlapValue canonical_key(OlapType type, OlapValue value);

}  // namespace olap
