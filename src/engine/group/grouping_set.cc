#include "engine/group/grouping_set.h"

#include <algorithm>

#include "engine/runtime/job.h"

namespace olap {

struct GroupingSet::Distinct {
  ExpressionPtr filter;
  ExpressionPtr argument;
  std::unique_ptr<GroupingSet> values;
  ExpressionPtr value;
  std::optional<Feed> feed;
};

class GroupingSet::ResultBatch final : public CachingBatch {
 public:
  ResultBatch(const GroupingSet& set, const States& records, Arena& arena)
      : CachingBatch(set.shapes_, records.size, arena), set_(set), records_(records) {}

  Batch& subset(Positions positions) override {
    return arena().create<ResultBatch>(set_, records_.subset(positions, arena()), arena());
  }

 private:
  Vector compute(int column) override { return set_.read(column, records_, arena()); }

  const GroupingSet& set_;
  States records_;
};

GroupingSet::GroupingSet(std::vector<ExpressionPtr> keys,
                         std::span<const CompiledAggregate> aggregates, uint64_t max_rows,
                         AggregationResources& resources, Preaggregation* records)
    : feed_(std::move(keys)) {
  StateBuilder states(max_rows, !feed_.keys().empty());
  if (records != nullptr) {
    record_feed_.emplace(feed_.keys());
  }
  auto connect_records = [&, next = size_t{0}](const OlapAggregate* aggregate) mutable {
    for (; records != nullptr && next < states.parts().size(); ++next) {
      if (states.parts()[next].input.feed == &feed_) {
        records->connect(states.parts()[next], aggregate, *record_feed_);
      }
    }
  };
  for (const ExpressionPtr& key : feed_.keys()) {
    key_shapes_.push_back(key->shape());
  }
  for (size_t key = 0; key < key_shapes_.size(); ++key) {
    // PostgreSQL shows any one of a group's equal values, and so does the maximum.
    results_.push_back(
        key_keeps_value(key_shapes_[key])
            ? AggregateResult{key_shapes_[key], nullptr}
            : plan_extreme(true, {&key_feed_, nullptr, input(key, key_shapes_)}, states));
  }
  for (const CompiledAggregate& aggregate : aggregates) {
    const OlapAggregateKind kind = aggregate.plan->kind;
    const bool repeats_matter =
        kind != OLAP_MIN && kind != OLAP_MAX && kind != OLAP_APPROX_COUNT_DISTINCT;
    AggregateInput values = aggregate.plan->distinct && repeats_matter
                                ? distinct_input(aggregate, max_rows, resources)
                                : AggregateInput{&feed_, aggregate.filter, aggregate.argument};
    values.collation = aggregate.plan->collation;
    results_.push_back(plan_aggregate(*aggregate.plan, values, states));
    connect_records(aggregate.plan);
  }
  std::ranges::transform(results_, std::back_inserter(shapes_), &AggregateResult::shape);
  // A DISTINCT aggregate without a filter brings every group with it.
  feeds_directly_ = !feed_.is_idle() || std::ranges::all_of(distincts_, [](const auto& distinct) {
    return distinct->filter != nullptr;
  });
  aggregation_.emplace(key_shapes_, key_feed_, states.take_layout(), resources);
}

GroupingSet::~GroupingSet() = default;

ExpressionPtr GroupingSet::input(size_t column, std::span<const Shape> shapes) {
  OlapExpr& expr = inputs_.emplace_front();
  expr.kind = OLAP_EXPR_INPUT;
  expr.type = shapes[column].type;
  expr.index = static_cast<int>(column);
  return compile(expr, shapes);
}

AggregateInput GroupingSet::distinct_input(const CompiledAggregate& aggregate, uint64_t max_rows,
                                           AggregationResources& resources) {
  auto found = std::ranges::find_if(distincts_, [&](const auto& distinct) {
    return distinct->filter == aggregate.filter && distinct->argument == aggregate.argument;
  });
  if (found == distincts_.end()) {
    found = distincts_.insert(found, std::make_unique<Distinct>());
    Distinct& distinct = **found;
    distinct.filter = aggregate.filter;
    distinct.argument = aggregate.argument;
    std::vector<ExpressionPtr> keys = feed_.keys();
    keys.push_back(aggregate.argument);
    distinct.values = std::make_unique<GroupingSet>(keys, std::span<const CompiledAggregate>(),
                                                    max_rows, resources);
    for (size_t column = 0; column < keys.size(); ++column) {
      keys[column] = input(column, distinct.values->shapes());
    }
    distinct.value = keys.back();
    keys.pop_back();
    distinct.feed.emplace(std::move(keys));
  }
  Distinct& distinct = **found;
  return {.feed = &*distinct.feed,
          .filter = nullptr,
          .argument = distinct.value,
          .may_miss_groups = distinct.filter != nullptr};
}

void GroupingSet::add(int worker, const Feed& feed, Batch& batch) {
  if (feeds_directly_) {
    aggregation_->add(worker, feed, batch);
  }
  for (const auto& distinct : distincts_) {
    if (Batch* rows = distinct->filter ? rows_passing(*distinct->filter, batch) : &batch) {
      distinct->values->add(worker, *rows);
    }
  }
}

int GroupingSet::finish() {
  for (const auto& distinct : distincts_) {
    run_parallel(distinct->values->finish(), [&](int worker) {
      Arena arena;
      while (Batch* batch = distinct->values->next(worker, arena)) {
        aggregation_->add(worker, *distinct->feed, *batch);
        arena.reset();
      }
    });
    distinct->values.reset();
  }
  return aggregation_->finish();
}

Batch* GroupingSet::next(int worker, Arena& arena) {
  checkpoint();
  const std::optional<States> records = aggregation_->next(worker, arena);
  return records ? &arena.create<ResultBatch>(*this, *records, arena) : nullptr;
}

Vector GroupingSet::read(int column, const States& records, Arena& arena) const {
  const RecordLayout& layout = aggregation_->layout();
  return results_[column].read ? results_[column].read(layout.states_of(records), arena)
                               : layout.key.unpack(column, records, arena);
}

}  // namespace olap
