#include "engine/group/group.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/group/grouping_set.h"
#include "engine/runtime/job.h"

namespace olap {
namespace {

constexpr int kAbsentKey = -1;

// Compiles equal expressions to one object, so that aggregates can share their work.
class ExpressionPool {
 public:
  explicit ExpressionPool(std::span<const Shape> inputs) : inputs_(inputs) {}

  ExpressionPtr get(const OlapExpr* expr) {
    if (expr == nullptr) {
      return nullptr;
    }
    for (const auto& [known, compiled] : compiled_) {
      if (same_expression(*known, *expr)) {
        return compiled;
      }
    }
    return compiled_.emplace_back(expr, compile(*expr, inputs_)).second;
  }

 private:
  std::span<const Shape> inputs_;
  std::vector<std::pair<const OlapExpr*, ExpressionPtr>> compiled_;
};

// A grouping set, and for each of the operator's keys and aggregates its column in the set.
struct PlacedSet {
  std::unique_ptr<GroupingSet> set;
  std::vector<int> columns;
  int32_t number;
};

class SetBatch final : public CachingBatch {
 public:
  SetBatch(std::span<const Shape> shapes, const PlacedSet& set, Batch& groups)
      : CachingBatch(shapes, groups.size(), groups.arena()), set_(set), groups_(groups) {}

  Batch& subset(Positions positions) override {
    return arena().create<SetBatch>(shapes(), set_, groups_.subset(positions));
  }

 private:
  Vector compute(int column) override {
    const Shape& shape = shapes()[column];
    if (static_cast<size_t>(column) == set_.columns.size()) {
      return broadcast(word_value(shape, set_.number), shape, size(), arena());
    }
    return set_.columns[column] == kAbsentKey ? broadcast(OlapValue{}, shape, size(), arena())
                                              : groups_.values(set_.columns[column]);
  }

  const PlacedSet& set_;
  Batch& groups_;
};

class Group final : public Operator {
 public:
  Group(std::unique_ptr<Operator> input, const OlapGrouping& plan,
        std::unique_ptr<Preaggregation> records)
      : input_(std::move(input)), records_(std::move(records)) {
    ExpressionPool pool(input_->shapes());
    std::vector<ExpressionPtr> keys;
    for (const OlapExpr* key : std::span(plan.keys.items, plan.keys.count)) {
      shapes_.push_back(keys.emplace_back(pool.get(key))->shape());
    }
    std::vector<CompiledAggregate> aggregates;
    for (const OlapAggregate& aggregate : std::span(plan.aggregates, plan.aggregate_count)) {
      aggregates.push_back({&aggregate, pool.get(aggregate.filter), pool.get(aggregate.argument)});
    }
    shapes_.resize(keys.size() + aggregates.size(), Shape{.nullable = false});
    for (const uint64_t set : std::span(plan.sets, plan.set_count)) {
      add_set(set, keys, aggregates);
    }
    shapes_.push_back({.type = OLAP_INT32, .nullable = false, .range = {0, plan.set_count - 1}});
  }

  [[nodiscard]] std::span<const Shape> shapes() const override { return shapes_; }

  [[nodiscard]] uint64_t max_rows() const override {
    uint64_t rows = 0;
    const uint64_t per_set = std::max<uint64_t>(input_->max_rows(), 1);
    return __builtin_mul_overflow(per_set, sets_.size(), &rows) ? kUnknownCount : rows;
  }

  int open() override {
    if (records_ != nullptr) {
      add_records();
    }
    const int workers = std::min(input_->open(), resources_.affordable_workers());
    if (records_ == nullptr) {
      resources_.files = std::vector<LazyFile>(workers);
    }
    run_parallel(workers, [this](int worker) {
      while (Batch* batch = input_->next(worker)) {
        for (const PlacedSet& placed : sets_) {
          placed.set->add(worker, *batch);
        }
      }
    });
    int result_workers = 1;
    for (const PlacedSet& placed : sets_) {
      result_workers = std::max(result_workers, placed.set->finish());
    }
    readers_.resize(result_workers);
    return result_workers;
  }

  Batch* next(int worker) override {
    Reader& reader = readers_[worker];
    reader.arena.reset();
    for (; reader.set < sets_.size(); ++reader.set) {
      const PlacedSet& placed = sets_[reader.set];
      if (Batch* groups = placed.set->next(worker, reader.arena)) {
        return &reader.arena.create<SetBatch>(shapes_, placed, *groups);
      }
    }
    return nullptr;
  }

 private:
  struct alignas(kCacheLineBytes) Reader {
    Arena arena;
    size_t set = 0;
  };

  void add_records() {
    resources_.files = std::vector<LazyFile>(settings().max_threads);
    records_->run([this](int worker, Batch& batch) {
      for (const PlacedSet& placed : sets_) {
        placed.set->add_records(worker, batch);
      }
    });
  }

  void add_set(uint64_t key_bits, const std::vector<ExpressionPtr>& keys,
               const std::vector<CompiledAggregate>& aggregates) {
    PlacedSet placed{nullptr, {}, static_cast<int32_t>(sets_.size())};
    std::vector<ExpressionPtr> own_keys;
    for (size_t key = 0; key < keys.size(); ++key) {
      const bool grouped = (key_bits >> key & 1) != 0;
      placed.columns.push_back(grouped ? static_cast<int>(own_keys.size()) : kAbsentKey);
      if (grouped) {
        own_keys.push_back(keys[key]);
      } else {
        shapes_[key].nullable = true;
      }
    }
    placed.set = std::make_unique<GroupingSet>(own_keys, aggregates, input_->max_rows(), resources_,
                                               records_.get());
    // An aggregate's shapes in the sets differ only in whether they allow NULL.
    for (size_t aggregate = 0; aggregate < aggregates.size(); ++aggregate) {
      placed.columns.push_back(static_cast<int>(own_keys.size() + aggregate));
      Shape& shape = shapes_[keys.size() + aggregate];
      const bool nullable = shape.nullable;
      shape = placed.set->shapes()[placed.columns.back()];
      shape.nullable |= nullable;
    }
    sets_.push_back(std::move(placed));
  }

  std::unique_ptr<Operator> input_;
  std::unique_ptr<Preaggregation> records_;  // or nullptr
  AggregationResources resources_;
  std::vector<PlacedSet> sets_;
  std::vector<Shape> shapes_;
  std::vector<Reader> readers_;
};

}  // namespace

std::unique_ptr<Operator> make_group(std::unique_ptr<Operator> input, const OlapGrouping& plan,
                                     std::unique_ptr<Preaggregation> records) {
  return std::make_unique<Group>(std::move(input), plan, std::move(records));
}

}  // namespace olap
