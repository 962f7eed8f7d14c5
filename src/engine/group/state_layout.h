// The accumulators of a grouping, where each lies in a group's state, and what feeds it.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/expr/expression.h"
#include "engine/group/accumulator.h"

namespace olap {

// An accumulator and its first word in the state.
struct Slot {
  const Accumulator* accumulator;
  uint32_t word;
};

class StateLayout {
 public:
  Slot add(AccumulatorPtr accumulator);

  [[nodiscard]] uint32_t words() const { return words_; }
  [[nodiscard]] const std::vector<uint32_t>& blob_words() const { return blob_words_; }

  void merge(const States& into, const States& from) const;

 private:
  std::vector<AccumulatorPtr> accumulators_;
  std::vector<uint32_t> blob_words_;
  uint32_t words_ = 0;
};

// An argument's values without the NULLs, and their groups.
struct Present {
  States groups;
  Vector values;
};

Present without_nulls(const States& groups, const Vector& values, Form form, Arena& arena);

// The rows for which the filter is true, or nullptr if there are none.
Batch* rows_passing(const Expression& filter, Batch& batch);

// How the batches of one source become groups and states. Several feeds may share a layout.
class Feed {
 public:
  explicit Feed(std::vector<ExpressionPtr> keys) : keys_(std::move(keys)) {}

  // The slot receives the argument's values that are not NULL, from the rows that pass the filter.
  // Either may be nullptr.
  void connect(const ExpressionPtr& filter, const ExpressionPtr& argument, Slot slot);

  // It is given the rows that pass the filter, and their groups.
  using Update = std::function<void(const States& groups, Batch& batch)>;
  void connect(const ExpressionPtr& filter, Update update);

  [[nodiscard]] const std::vector<ExpressionPtr>& keys() const { return keys_; }

  // True if it only creates groups.
  [[nodiscard]] bool is_idle() const { return filters_.empty(); }

  // A word that is not 0 in every group that has had a row, or -1.
  [[nodiscard]] int row_count_word() const;

  // Row i of the batch goes to group i.
  void update(const States& groups, Batch& batch) const;

 private:
  struct Argument {
    ExpressionPtr expression;
    std::vector<Slot> slots;
  };
  struct Filter {
    ExpressionPtr expression;
    std::vector<Argument> arguments;
    std::vector<Update> updates{};
  };

  static void add_argument(const Argument& argument, const States& groups, Batch& batch);

  std::vector<ExpressionPtr> keys_;
  std::vector<Filter> filters_;
};

}  // namespace olap
