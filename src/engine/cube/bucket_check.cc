#include "engine/cube/bucket_check.h"

#include <algorithm>

#include "engine/cube/stored_batch.h"
#include "engine/expr/tuple_set.h"
#include "engine/runtime/job.h"

namespace olap {

void BucketCheck::add_use(const OlapExpr* parent) {
  const OlapExprKind kind = parent != nullptr ? parent->kind : OLAP_EXPR_INPUT;
  if (kind == OLAP_EXPR_IS_NULL) {
    return;
  }
  if (shapes_[column_].form != Form::kInteger) {
    reads_values_ = true;
    return;
  }
  if (kind == OLAP_EXPR_COMPARE && parent->args[1]->kind == OLAP_EXPR_CONSTANT) {
    add_cuts(parent->comparison, parent->args[1]->value);
  } else if (kind == OLAP_EXPR_IN) {
    for (const OlapValue& constant : std::span(parent->list, parent->list_count)) {
      add_cuts(OLAP_EQUAL, constant);
    }
  } else if (kind == OLAP_EXPR_TIME_CALL && parent->grain->result != OLAP_GRAIN_SHIFTED) {
    time_uses_.push_back(parent);
  } else {
    reads_values_ = true;
  }
}

// A cut above the greatest word wraps round to the least, where it cuts nothing.
void BucketCheck::add_cuts(OlapComparison comparison, const OlapValue& constant) {
  if (constant.kind == OLAP_VALUE_NULL) {
    return;
  }
  if (comparison != OLAP_LESS_EQUAL && comparison != OLAP_GREATER) {
    cuts_.push_back(constant.integer);
  }
  if (comparison != OLAP_LESS && comparison != OLAP_GREATER_EQUAL) {
    cuts_.push_back(constant.integer + 1);
  }
}

void BucketCheck::prepare() {
  if (reads_values_) {
    return;
  }
  std::ranges::sort(cuts_);
  for (const OlapExpr* call : time_uses_) {
    time_calls_.push_back({Grains(*call->grain, shapes_[column_].range),
                           call->grain->never_fails ? compile(*call, shapes_) : nullptr});
  }
}

bool BucketCheck::passes(const CodeBook& book, std::span<const int64_t> greatest,
                         Arena& arena) const {
  if (book.shape.form == Form::kBytes) {
    return !reads_values_;
  }
  require_intact(greatest.size() == book.max_code, "a bucket has no bounds");
  for (uint64_t code = 1; code <= book.max_code; ++code) {
    checkpoint();
    const WordRange bucket{book.word(code), greatest[code - 1]};
    if (bucket.min >= bucket.max) {
      continue;
    }
    const auto cut = std::ranges::upper_bound(cuts_, bucket.min);
    const auto holds = [&](const TimeCall& call) { return is_constant(call, bucket, arena); };
    if (reads_values_ || (cut != cuts_.end() && *cut <= bucket.max) ||
        !std::ranges::all_of(time_calls_, holds)) {
      return false;
    }
  }
  return true;
}

// A call has one value in each grain, so it is tried in each grain that the bucket touches.
bool BucketCheck::is_constant(const TimeCall& call, WordRange bucket, Arena& arena) const {
  // Enough for the days of a year.
  constexpr int64_t kMostGrains = 400;
  if (bucket.min < call.grains.range().min || bucket.max > call.grains.range().max) {
    return false;
  }
  const int64_t first = call.grains.number(bucket.min);
  const int64_t count = call.grains.number(bucket.max) - first + 1;
  if (count == 1 || count > kMostGrains || call.expression == nullptr) {
    return count == 1;
  }
  arena.reset();
  auto* times = arena.allocate<int64_t>(count);
  for (int64_t i = 0; i < count; ++i) {
    times[i] = std::max(bucket.min, call.grains.start(first + i));
  }
  const Vector results =
      call.expression->evaluate(batch_of_one_column(shapes_, {times}, count, arena));
  const std::span values(arena.allocate<OlapValue>(count), count);
  to_values(results, call.expression->shape(), count, values.data(), 1);
  return std::ranges::all_of(values,
                             [&](const OlapValue& value) { return identical(value, values[0]); });
}

}  // namespace olap
