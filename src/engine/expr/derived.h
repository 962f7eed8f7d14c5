// Expressions of a single key, such as a column, computed once for each number of its coding.
#pragma once

#include "engine/expr/book_coding.h"
#include "engine/expr/node.h"

namespace olap {

// The value of `function`, which reads only input `column`, with `key` for that input; `column`
// is 0 unless the key is that very input. It is coded
// by the key's codings, and if it is costly its values are kept in tables.
NodePtr make_derived(const NodePtr& key, const NodePtr& function, int column);

// Consecutive entries of a dictionary: entry i is `text` from offsets[i] up to offsets[i + 1].
struct TextRun {
  const char* text;
  const uint32_t* offsets;
};

// The batch that such a function sees: the keys of some numbers, whichever column is asked for.
class KeyBatch final : public Batch {
 public:
  KeyBatch(std::span<const Shape> shapes, const Coding& keys, std::span<const uint32_t> numbers,
           Arena& arena)
      : Batch(shapes, numbers.size(), arena), keys_(&keys), numbers_(numbers) {}

  Vector values(int column) override;
  // If the rows are such a run, and none is NULL.
  [[nodiscard]] std::optional<TextRun> text_run() const;

 private:
  const Coding* keys_;
  std::span<const uint32_t> numbers_;
  Vector values_;
};

}  // namespace olap
