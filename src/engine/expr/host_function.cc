#include "engine/expr/host_function.h"

#include <mutex>
#include <utility>

#include "engine/runtime/job.h"

namespace olap {
namespace {

// For values that are in the shape's own form already. Borrows their bytes.
Vector to_vector(const OlapValue* values, Form form, Rows rows) {
  const uint8_t* nulls =
      rows.generate<uint8_t>([=](uint32_t row) { return values[row].kind == OLAP_VALUE_NULL; });
  Vector vector{nullptr, rows.any(nulls) ? nulls : nullptr};
  if (form == Form::kBytes) {
    vector.values = rows.generate<std::string_view>(
        [=](uint32_t row) { return nulls[row] != 0 ? "" : bytes_of(values[row]); });
  } else {
    vector.values = rows.generate<int64_t>([=](uint32_t row) { return values[row].integer; });
  }
  return vector;
}

class Call final : public Node {
 public:
  Call(HostFunctionPtr function, std::vector<NodePtr> arguments)
      : Node(function->shape(),
             Traits{.can_fail = true, .costly = !arguments.empty()}.with(arguments)),
        function_(std::move(function)),
        arguments_(std::move(arguments)) {}

  Vector evaluate(Batch& batch) const override {
    auto* vectors = batch.arena().allocate<Vector>(arguments_.size());
    for (size_t i = 0; i < arguments_.size(); ++i) {
      vectors[i] = arguments_[i]->evaluate(batch);
    }
    return function_->call(vectors, Rows(batch));
  }

 private:
  HostFunctionPtr function_;
  std::vector<NodePtr> arguments_;
};

}  // namespace

bool cache_may_hold(size_t bytes) {
  // Caches never shrink, so they leave most of the memory to the operators, which spill.
  constexpr int64_t kShareOfOne = 8;
  const MemoryBudget& budget = *current_budget();
  return static_cast<int64_t>(bytes) <= budget.limit() / kShareOfOne && !budget.exceeded();
}

HostFunction::HostFunction(int index, OlapType result, std::span<const NodePtr> arguments)
    : index_(index), shape_(widest_shape(result)), memo_(arguments.size(), 1) {
  for (const NodePtr& argument : arguments) {
    argument_shapes_.push_back(argument->shape());
  }
}

Vector HostFunction::call(const Vector* arguments, Rows rows) const {
  const size_t width = argument_shapes_.size();
  const OlapValue* tuples = rows.tuples(arguments, argument_shapes_);
  auto* results = rows.allocate<OlapValue>();
  const Positions unknown = recall(tuples, rows, results);
  if (!unknown.empty()) {
    TupleSet distinct(width);
    const auto* numbers = Rows(unknown.size(), rows.arena()).generate<uint32_t>([&](uint32_t i) {
      return distinct.insert(tuples + unknown[i] * width);
    });
    const OlapValue* answers = ask_host(distinct, rows.arena());
    for (size_t i = 0; i < unknown.size(); ++i) {
      results[unknown[i]] = answers[numbers[i]];
    }
    remember(distinct, answers);
  }
  return to_vector(results, shape_.form, rows);
}

Vector HostFunction::patch(const Vector& result, const uint8_t* flags, const Vector* arguments,
                           Rows rows) const {
  if (!rows.any(flags)) {
    return result;
  }
  const Positions positions = rows.positions(flags);
  auto* chosen = rows.arena().allocate<Vector>(argument_shapes_.size());
  for (size_t i = 0; i < argument_shapes_.size(); ++i) {
    chosen[i] = gather(arguments[i], argument_shapes_[i].form, positions, rows.arena());
  }
  Patchwork patched(rows, shape_.form, result);
  patched.scatter(positions, call(chosen, Rows(positions.size(), rows.arena())));
  return patched.result();
}

Positions HostFunction::recall(const OlapValue* tuples, Rows rows, OlapValue* results) const {
  const size_t width = argument_shapes_.size();
  auto* unknown = rows.allocate<uint16_t>();
  size_t count = 0;
  const std::shared_lock lock(mutex_);
  for (uint32_t row = 0; row < rows.size(); ++row) {
    const uint32_t number = memo_.find(tuples + row * width);
    if (number == TupleSet::kAbsent) {
      unknown[count++] = row;
    } else {
      results[row] = memo_.tuple(number)[width];
    }
  }
  return {unknown, count};
}

const OlapValue* HostFunction::ask_host(const TupleSet& tuples, Arena& arena) const {
  OlapEvaluate request{};
  request.function = index_;
  request.arguments = tuples.tuple(0);
  request.argument_count = static_cast<int>(argument_shapes_.size());
  request.row_count = tuples.size();
  Vector answers;
  ask(OLAP_REQUEST_EVALUATE, &request,
      [&] { answers = from_values(request.results, 1, shape_, tuples.size(), arena); });
  return Rows(tuples.size(), arena).tuples(&answers, {&shape_, 1});
}

void HostFunction::remember(const TupleSet& tuples, const OlapValue* results) const {
  constexpr uint32_t kMaxTuples = uint32_t{1} << 28;
  constexpr uint32_t kAlwaysKept = 16;
  const std::unique_lock lock(mutex_);
  // Doubled, as the next insertion may double it.
  for (uint32_t i = 0; i < tuples.size() && memo_.size() < kMaxTuples &&
                       (memo_.size() < kAlwaysKept || cache_may_hold(2 * memo_.memory()));
       ++i) {
    memo_.insert(tuples.tuple(i), results + i);
  }
}

NodePtr make_call(HostFunctionPtr function, std::vector<NodePtr> arguments) {
  return std::make_shared<Call>(std::move(function), std::move(arguments));
}

}  // namespace olap
