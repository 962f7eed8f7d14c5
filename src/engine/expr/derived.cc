#include "engine/expr/derived.h"

#include <array>
#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "engine/expr/compact_coding.h"
#include "engine/expr/host_function.h"
#include "engine/expr/value_table.h"
#include "engine/runtime/job.h"

namespace olap {
namespace {

// An array of this many groups is fast enough without compacting its coding.
constexpr uint32_t kSmallCoding = 256;

// The key's numbers, standing for the function's values; with all that is built on them.
class DerivedCoding final : public Coding, public std::enable_shared_from_this<DerivedCoding> {
 public:
  DerivedCoding(CodingPtr keys, const Shape& key_shape, NodePtr function, int column,
                uint64_t origin)
      : keys_(std::move(keys)),
        shapes_(column + 1, key_shape),
        function_(std::move(function)),
        origin_(origin),
        first_(key_shape.nullable || keys_->size() == 1 ? 0 : 1) {}

  [[nodiscard]] bool serves(const Coding& keys, uint64_t origin) const {
    return keys.is_universal() ? &keys == keys_.get() : origin == origin_;
  }

  [[nodiscard]] uint32_t size() const override { return keys_->size(); }
  [[nodiscard]] bool is_universal() const override { return keys_->is_universal(); }
  const uint32_t* encode(Batch& batch) const override { return keys_->encode(batch); }
  Vector decode(std::span<const uint32_t> numbers, Arena& arena) const override {
    KeyBatch batch(shapes_, *keys_, numbers, arena);
    return function_->evaluate(batch);
  }

  // nullptr until the rows that have come, and those expected, make a table worth its cost.
  ValueTable* table(Batch& batch, bool may_sweep) {
    if (!has_table_.done()) {
      const Shape& shape = function_->shape();
      // A table of booleans is small, and text is searched much faster in the dictionary's order.
      const uint64_t numbers_per_row = shape.type == OLAP_BOOL || !may_sweep ? 256 : 16;
      const uint64_t seen = rows_seen_ += batch.size();
      if (seen * numbers_per_row < size() || (may_sweep && !repeats(batch, seen))) {
        return nullptr;
      }
      has_table_.run([&] {
        if (cache_may_hold(ValueTable::memory(size(), shape))) {
          table_.emplace(*this, shape, may_sweep, first_);
        }
      });
    }
    return table_ ? &*table_ : nullptr;
  }

  // nullptr if it is not worth its cost.
  CodingPtr compacted(Batch& batch) {
    has_compact_.run([&] {
      if (size() > kSmallCoding && repeats(batch, 0) && cache_may_hold(size() * sizeof(uint16_t))) {
        compact_.emplace(*this, function_->shape(), first_);
      }
    });
    return compact_ && compact_->prepare() ? CodingPtr(shared_from_this(), &*compact_) : nullptr;
  }

 private:
  // Whether computing every number in order beats computing the rows, which lie all over memory.
  [[nodiscard]] bool repeats(Batch& batch, uint64_t seen) const {
    return std::max(batch.origin().expected_rows, seen) >= size() / 2;
  }

  CodingPtr keys_;
  std::vector<Shape> shapes_;
  NodePtr function_;
  uint64_t origin_;
  uint32_t first_;  // number 0 of a column or a grain is NULL

  std::atomic<uint64_t> rows_seen_{0};
  Once has_table_;
  std::optional<ValueTable> table_;
  Once has_compact_;
  std::optional<CompactCoding> compact_;
};

class Derived final : public Node {
 public:
  Derived(const NodePtr& key, const NodePtr& function, int column)
      // What follows from a computed key costs a look-up, so the column under it needs no table.
      : Node(function->shape(),
             Traits{function->can_fail(), key->as_input() && function->traits().costly}.with(
                 {&key, 1})),
        key_(key),
        function_(function),
        column_(column),
        reads_own_key_(key->as_input() == column),
        // Other keys need not give number 0 to NULL, nor a valid value to every number.
        may_sweep_(!function->can_fail() && key->as_input() &&
                   key->shape().form != Form::kMixedDecimal) {}

  Vector evaluate(Batch& batch) const override {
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
    CodingPtr own = Node::coding(batch);
    if (reads_own_key_ && !(own != nullptr && function_->traits().costly)) {
      own = function_->coding(batch);
    }
    const std::shared_ptr<DerivedCoding> derived = derived_coding(batch);
    if (derived != nullptr && may_sweep_ && (own == nullptr || own->size() > derived->size())) {
      if (CodingPtr compact = derived->compacted(batch)) {
        return compact;
      }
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
    DerivedCoding* coding = function_->traits().costly ? derived_coding(batch).get() : nullptr;
    ValueTable* table = coding == nullptr ? nullptr : coding->table(batch, may_sweep_);
    if (table == nullptr) {
      return {};
    }
    const uint32_t* numbers = coding->encode(batch);
    return table->fill(numbers, Rows(batch)) ? Lookup{table, numbers} : Lookup{};
  }

  Batch& arguments(Batch& batch) const {
    if (reads_own_key_) {
      return batch;
    }
    Arena& arena = batch.arena();
    const Vector& keys = arena.create<Vector>(key_->evaluate(batch));
    return arena.create<VectorBatch>(std::span(&key_->shape(), 1), &keys, batch.size(), arena);
  }

  // nullptr if the key has no coding.
  std::shared_ptr<DerivedCoding> derived_coding(Batch& batch) const {
    const uint64_t origin = batch.origin().id;
    Latest& latest = latest_[current_worker()];
    if (origin != 0 && latest.origin == origin) {
      return latest.coding;
    }
    CodingPtr keys = key_->coding(batch);
    std::shared_ptr<DerivedCoding> coding = keys == nullptr ? nullptr : shared(keys, origin);
    if (origin != 0) {
      latest = {origin, coding};
    }
    return coding;
  }

  std::shared_ptr<DerivedCoding> shared(const CodingPtr& keys, uint64_t origin) const {
    const std::lock_guard lock(mutex_);
    std::erase_if(in_use_, [](const auto& coding) { return coding.expired(); });
    for (const auto& candidate : in_use_) {
      if (auto coding = candidate.lock(); coding != nullptr && coding->serves(*keys, origin)) {
        return coding;
      }
    }
    auto coding = std::make_shared<DerivedCoding>(keys, key_->shape(), function_, column_,
                                                  keys->is_universal() ? 0 : origin);
    in_use_.push_back(coding);
    if (keys->is_universal()) {
      universal_.push_back(coding);
    }
    return coding;
  }

  NodePtr key_;
  NodePtr function_;
  int column_;
  bool reads_own_key_;
  bool may_sweep_;

  mutable std::array<Latest, kMaxWorkers> latest_;
  mutable std::mutex mutex_;
  mutable std::vector<std::weak_ptr<DerivedCoding>> in_use_;
  mutable std::vector<std::shared_ptr<DerivedCoding>> universal_;
};

}  // namespace

NodePtr make_derived(const NodePtr& key, const NodePtr& function, int column) {
  return std::make_shared<Derived>(key, function, column);
}

Vector KeyBatch::values(int /*column*/) {
  if (values_.values == nullptr) {
    values_ = keys_->decode(numbers_, arena());
  }
  return values_;
}

std::optional<TextRun> KeyBatch::text_run() const {
  const auto* coding = dynamic_cast<const BookCoding*>(keys_);
  const uint32_t first = numbers_.front();
  if (coding == nullptr || coding->book().kind != CodeBook::Kind::kBytes || first == kNullCode) {
    return std::nullopt;
  }
  uint32_t gaps = 0;
  for (uint32_t row = 0; row < size(); ++row) {
    gaps |= numbers_[row] - first - row;
  }
  if (gaps != 0) {
    return std::nullopt;
  }
  return TextRun{coding->book().text, coding->book().offsets + first};
}

}  // namespace olap
