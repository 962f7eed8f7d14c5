#include "engine/expr/derived.h"

#include <array>
#include <mutex>
#include <utility>
#include <vector>

#include "engine/expr/derived_coding.h"
#include "engine/runtime/job.h"

namespace olap {
namespace {

// With more combinations than this, few of them repeat.
constexpr uint64_t kMaxCombinations = uint64_t{1} << 22;

class Derived final : public Node {
 public:
  // Without `reads_columns`, the one key is the function's input 0.
  Derived(const NodePtr& function, std::vector<NodePtr> keys, bool reads_columns)
      // What follows from a computed key costs a look-up, so the column under it needs no table.
      : Node(function->shape(),
             Traits{function->can_fail(), reads_columns && function->traits().costly}.with(keys)),
        function_(function),
        keys_(std::move(keys)),
        reads_columns_(reads_columns) {}

  Vector evaluate(Batch& batch) const override {
    if (shape().type == OLAP_BOOL) {
      return Rows(batch).booleans(truth(batch));
    }
    if (const Lookup lookup = look_up(batch); lookup.table != nullptr) {
      return lookup.table->values(lookup.numbers, Rows(batch));
    }
    return function_->evaluate(arguments(batch));
  }

  Truth truth(Batch& batch) const override {
    if (const Lookup lookup = look_up(batch); lookup.table != nullptr) {
      return lookup.table->truth(lookup.numbers, Rows(batch));
    }
    return function_->truth(arguments(batch));
  }

  CodingPtr coding(Batch& batch) const override {
    // A costly function's own coding would bypass the table.
    CodingPtr own = reads_columns_ && !function_->traits().costly ? function_->coding(batch)
                                                                  : Node::coding(batch);
    const std::shared_ptr<DerivedCoding> derived = derived_coding(batch);
    if (derived != nullptr && (own == nullptr || own->size() > derived->size())) {
      if (CodingPtr compact = derived->compacted(batch)) {
        return compact;
      }
    }
    if (own == nullptr && derived == nullptr && reads_columns_) {
      return function_->coding(batch);
    }
    return better_coding(std::move(own), derived);
  }

 private:
  struct Lookup {
    const ValueTable* table = nullptr;
    const uint32_t* numbers = nullptr;
  };

  // The coding of a worker's latest origin, which keeps the table's bytes alive.
  struct Latest {
    uint64_t origin = 0;
    std::shared_ptr<DerivedCoding> coding;
  };

  Lookup look_up(Batch& batch) const {
    const auto coding = function_->traits().costly ? derived_coding(batch) : nullptr;
    ValueTable* table = coding == nullptr ? nullptr : coding->table(batch);
    if (table == nullptr) {
      return {};
    }
    const uint32_t* numbers = coding->encode(batch);
    return table->fill(numbers, Rows(batch)) ? Lookup{table, numbers} : Lookup{};
  }

  Batch& arguments(Batch& batch) const {
    if (reads_columns_) {
      return batch;
    }
    Arena& arena = batch.arena();
    const Vector& keys = arena.create<Vector>(keys_[0]->evaluate(batch));
    return arena.create<VectorBatch>(std::span(&keys_[0]->shape(), 1), &keys, batch.size(), arena);
  }

  // nullptr if the keys have none.
  std::shared_ptr<DerivedCoding> derived_coding(Batch& batch) const {
    const uint64_t origin = batch.origin().id;
    Latest& latest = latest_[current_worker()];
    if (origin != 0 && latest.origin == origin) {
      return latest.coding;
    }
    std::vector<CodedKey> keys = code_keys(batch);
    auto coding = keys.empty() ? nullptr : find_or_make(std::move(keys), origin);
    if (origin != 0) {
      latest = {origin, coding};
    }
    return coding;
  }

  // None, unless all have codings.
  std::vector<CodedKey> code_keys(Batch& batch) const {
    std::vector<CodedKey> keys;
    uint64_t combinations = 1;
    for (const NodePtr& key : keys_) {
      CodingPtr coding = key->coding(batch);
      combinations *= coding == nullptr ? 0 : coding->size();
      if (combinations == 0 || (keys_.size() > 1 && combinations > kMaxCombinations)) {
        return {};
      }
      keys.push_back({reads_columns_ ? key->as_input().value_or(0) : 0, key->shape(), coding});
    }
    return keys;
  }

  std::shared_ptr<DerivedCoding> find_or_make(std::vector<CodedKey> keys, uint64_t origin) const {
    const std::lock_guard lock(mutex_);
    std::erase_if(in_use_, [](const auto& coding) { return coding.expired(); });
    for (const auto& candidate : in_use_) {
      if (auto coding = candidate.lock(); coding != nullptr && coding->serves(keys, origin)) {
        return coding;
      }
    }
    // Among the words of mixed decimals are some that are no number.
    const bool may_sweep = !function_->can_fail() && reads_columns_ && keys.size() == 1 &&
                           keys[0].shape.form != Form::kMixedDecimal;
    auto coding = std::make_shared<DerivedCoding>(std::move(keys), function_, origin, may_sweep);
    in_use_.push_back(coding);
    if (coding->is_universal()) {
      universal_.push_back(coding);
    }
    return coding;
  }

  NodePtr function_;
  std::vector<NodePtr> keys_;
  bool reads_columns_;

  mutable std::array<Latest, kMaxWorkers> latest_;
  mutable std::mutex mutex_;
  mutable std::vector<std::weak_ptr<DerivedCoding>> in_use_;
  mutable std::vector<std::shared_ptr<DerivedCoding>> universal_;
};

}  // namespace

NodePtr derive_from_columns(const NodePtr& function, std::span<const int> columns,
                            std::span<const Shape> inputs) {
  std::vector<NodePtr> keys;
  for (const int column : columns) {
    keys.push_back(make_input(column, inputs[column]));
  }
  return std::make_shared<Derived>(function, std::move(keys), true);
}

NodePtr derive_from_key(const NodePtr& function, const NodePtr& key) {
  return std::make_shared<Derived>(function, std::vector{key}, false);
}

}  // namespace olap
