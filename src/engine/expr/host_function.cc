#include "engine/expr/host_function.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "engine/runtime/error.h"
#include "engine/runtime/job.h"

namespace olap {
namespace {

constexpr uint32_t kPrefetchDistance = 16;

Shape result_shape(const OlapExpr& expr, std::span<const NodePtr> arguments) {
  if (expr.whole_max != 0) {
    const Shape& time = arguments[0]->shape();
    const WordRange infinities = widest_shape(time.type).range;
    if (infinities.min < time.range.min && time.range.max < infinities.max) {
      return {.type = OLAP_NUMERIC,
              .form = Form::kDecimal,
              .nullable = time.nullable,
              .range = {expr.whole_min, expr.whole_max}};
    }
  }
  return widest_shape(expr.type);
}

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

HostFunction::HostFunction(const OlapExpr& expr, std::span<const NodePtr> arguments)
    : index_(expr.index), shape_(result_shape(expr, arguments)), memo_(arguments.size(), 1) {
  for (const NodePtr& argument : arguments) {
    argument_shapes_.push_back(argument->shape());
  }
}

Vector HostFunction::call(const Vector* arguments, Rows rows) const {
  const size_t width = argument_shapes_.size();
  const OlapValue* values = rows.tuples(arguments, argument_shapes_);
  const Tuples tuples{values, rows.generate<uint32_t>([&](uint32_t row) {
                        return memo_.hash_of(values + row * width);
                      }),
                      rows.size()};
  auto* results = rows.allocate<OlapValue>();
  if (const Positions unknown = recall(tuples, rows.arena(), results); !unknown.empty()) {
    compute(tuples, unknown, rows.arena(), results);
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

Positions HostFunction::recall(Tuples tuples, Arena& arena, OlapValue* results) const {
  const size_t width = argument_shapes_.size();
  auto* unknown = arena.allocate<uint16_t>(tuples.count);
  size_t count = 0;
  const std::shared_lock lock(mutex_);
  for (uint32_t row = 0; row < tuples.count; ++row) {
    memo_.prefetch(tuples.hashes[std::min(row + kPrefetchDistance, tuples.count - 1)]);
    const uint32_t number = memo_.find(tuples.values + row * width, tuples.hashes[row]);
    if (number == TupleSet::kAbsent) {
      unknown[count++] = row;
    } else {
      results[row] = memo_.tuple(number)[width];
    }
  }
  return {unknown, count};
}

void HostFunction::compute(Tuples tuples, Positions rows, Arena& arena, OlapValue* results) const {
  const size_t width = argument_shapes_.size();
  TupleSet distinct(width);
  auto* hashes = arena.allocate<uint32_t>(rows.size());
  const auto* numbers = Rows(rows.size(), arena).generate<uint32_t>([&](uint32_t i) {
    const uint32_t number =
        distinct.insert(tuples.values + rows[i] * width, tuples.hashes[rows[i]]);
    hashes[number] = tuples.hashes[rows[i]];
    return number;
  });
  const Tuples asked{distinct.tuple(0), hashes, distinct.size()};
  const OlapValue* answers = ask_host(asked, arena);
  for (size_t i = 0; i < rows.size(); ++i) {
    results[rows[i]] = answers[numbers[i]];
  }
  remember(asked, answers);
}

const OlapValue* HostFunction::ask_host(Tuples tuples, Arena& arena) const {
  OlapEvaluate request{};
  request.function = index_;
  request.arguments = tuples.values;
  request.argument_count = static_cast<int>(argument_shapes_.size());
  request.row_count = tuples.count;
  Vector answers;
  ask(OLAP_REQUEST_EVALUATE, &request, [&] {
    if (!request.failed) {
      answers = from_values(request.results, 1, shape_, tuples.count, arena);
    }
  });
  if (request.failed) {
    throw Error(sqlstate::kInvalidParameter, "a function raised an error");
  }
  return Rows(tuples.count, arena).tuples(&answers, {&shape_, 1});
}

void HostFunction::remember(Tuples tuples, const OlapValue* results) const {
  constexpr uint32_t kMaxTuples = uint32_t{1} << 28;
  constexpr uint32_t kTuplesPerCheck = 16;
  const size_t width = argument_shapes_.size();
  const std::unique_lock lock(mutex_);
  for (uint32_t i = 0; i < tuples.count; ++i) {
    // The memory is doubled, as an insertion may double it.
    if (memo_.size() % kTuplesPerCheck == 0 && memo_.size() > 0 &&
        (memo_.size() >= kMaxTuples || !cache_may_hold(2 * memo_.memory()))) {
      return;
    }
    memo_.prefetch(tuples.hashes[std::min(i + kPrefetchDistance, tuples.count - 1)]);
    memo_.insert(tuples.values + i * width, tuples.hashes[i], results + i);
  }
}

NodePtr make_call(HostFunctionPtr function, std::vector<NodePtr> arguments) {
  return std::make_shared<Call>(std::move(function), std::move(arguments));
}

}  // namespace olap
