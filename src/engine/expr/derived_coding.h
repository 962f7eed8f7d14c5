// Numbers a function's values by the numbers of its arguments, its *keys*.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "engine/expr/compact_coding.h"
#include "engine/expr/text_run.h"
#include "engine/expr/value_table.h"
#include "engine/runtime/job.h"

namespace olap {

struct CodedKey {
  int column;  // the function's input
  Shape shape;
  CodingPtr coding;
  uint32_t stride = 1;  // what one step of its number adds to the combined number
};

// Owns the table and the compact coding that are built on it, so all threads share one.
class DerivedCoding final : public ComputedCoding,
                            public std::enable_shared_from_this<DerivedCoding> {
 public:
  // With `may_sweep` the function may be computed for numbers that no row has.
  DerivedCoding(std::vector<CodedKey> keys, NodePtr function, uint64_t origin, bool may_sweep);

  // Whether it is the coding for these keys, of that origin.
  [[nodiscard]] bool serves(std::span<const CodedKey> keys, uint64_t origin) const;

  [[nodiscard]] uint32_t size() const override { return size_; }
  [[nodiscard]] bool is_universal() const override { return is_universal_; }
  [[nodiscard]] const Shape& shape() const override { return function_->shape(); }
  [[nodiscard]] uint32_t first() const override { return first_; }
  const uint32_t* encode(Batch& batch) const override;
  Vector decode(std::span<const uint32_t> numbers, Arena& arena) const override;
  Truth decide(std::span<const uint32_t> numbers, Arena& arena) const override;
  Positions changes(std::span<const uint32_t> run, Arena& arena) const override;

  // nullptr until the rows that have come, and those expected, make it worth its cost.
  ValueTable* table(Batch& batch);
  // nullptr if it is not worth its cost.
  CodingPtr compacted(Batch& batch);

 private:
  std::vector<CodedKey> keys_;
  std::vector<Shape> shapes_;  // by column
  NodePtr function_;
  uint64_t origin_;
  bool may_sweep_;
  bool is_universal_ = true;
  uint32_t size_ = 1;
  uint32_t first_ = 0;

  std::atomic<uint64_t> rows_seen_{0};
  Once has_table_;
  std::unique_ptr<ValueTable> table_;
  Once has_compact_;
  std::optional<CompactCoding> compact_;
};

// If the batch's rows are consecutive entries of the node's dictionary, none NULL: their bytes.
std::optional<TextRun> dictionary_run(const Node& node, const Batch& batch);

}  // namespace olap
