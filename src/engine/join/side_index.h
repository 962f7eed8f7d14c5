// Numbers a side's distinct keys from 1, in the order of their arrival, and finds the input's.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/expr/expression.h"
#include "engine/expr/tuple_set.h"
#include "engine/join/side_rows.h"
#include "engine/join/word_index.h"

namespace olap {

// The same for one part of a key.
class PartIndex {
 public:
  // `shape` holds the side's values.
  PartIndex(const Shape& shape, uint32_t most);

  uint32_t add(const OlapValue& value);
  // 0 for a value that is absent or NULL. Thread-safe.
  uint32_t* find(const Vector& values, const Shape& shape, uint32_t size, Arena& arena) const;

  [[nodiscard]] uint32_t size() const { return words_ ? words_->size() : values_.size(); }
  [[nodiscard]] OlapValue value(uint32_t number) const;
  // True if finding a value costs no more than remembering the answer would.
  [[nodiscard]] bool is_quick() const { return words_ && words_->covers_range(); }

 private:
  Shape shape_;
  std::optional<WordIndex> words_;  // of integers, times and floats
  TupleSet values_{1};              // of the others
};

// A key of several parts is numbered a part at a time: the number so far and the next part's make a
// word. So any key has 32 bits, and each part is looked up once for each entry of its dictionary.
class SideIndex {
 public:
  // Of the first `count` rows, which have no NULL key. Sets each row's number.
  SideIndex(std::span<const Shape> key_shapes, const SideRows& rows, uint32_t count,
            uint32_t* numbers);

  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] const PartIndex& part(size_t number) const { return parts_[number]; }

 private:
  friend class KeyFinder;

  std::vector<PartIndex> parts_;
  std::vector<WordIndex> prefixes_;  // beside all parts but the first
  uint32_t size_;
};

// One worker's view of an index. It borrows its arguments.
class KeyFinder {
 public:
  KeyFinder(const SideIndex& index, std::span<const ExpressionPtr> keys)
      : index_(index), keys_(keys), memos_(keys.size()) {}

  // The number of each row's key, or 0.
  const uint32_t* find(Batch& batch);

 private:
  struct Memo {
    uint64_t origin = 0;
    std::shared_ptr<const Coding> coding;  // or nullptr
    Buffer successors;                     // for each of its numbers: the answer plus 1, or 0
  };

  const uint32_t* find_part(size_t part, Batch& batch);
  void choose_memo(size_t part, Batch& batch);
  void learn(size_t part, const uint32_t* codes, const uint8_t* unknown, Batch& batch);

  const SideIndex& index_;
  std::span<const ExpressionPtr> keys_;
  std::vector<Memo> memos_;
};

}  // namespace olap
