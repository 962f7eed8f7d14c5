#include "engine/expr/compact_coding.h"

#include <algorithm>

#include "engine/expr/host_function.h"

namespace olap {

CompactCoding::CompactCoding(const ComputedCoding& large)
    : large_(&large),
      sweep_(large.first(), large.size()),
      numbers_(large.size() * sizeof(uint16_t)) {
  std::fill_n(numbers_.as<uint16_t>(), large.first(), 0);
}

bool CompactCoding::prepare() {
  sweep_.complete([this](std::span<const uint32_t> run, Arena& arena) { add(run, arena); });
  return !is_abandoned_;
}

void CompactCoding::add(std::span<const uint32_t> run, Arena& arena) {
  if (is_abandoned_) {
    return;
  }
  const Positions starts = large_->changes(run, arena);
  const Rows rows(starts.size(), arena);
  const auto* numbers = rows.generate<uint32_t>([&](uint32_t i) { return run[starts[i]]; });
  const Vector vector = large_->decode({numbers, starts.size()}, arena);
  const OlapValue* values = rows.tuples(&vector, {&large_->shape(), 1});

  uint16_t* out = numbers_.as<uint16_t>() + run.front();
  uint32_t number = 0;
  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i < starts.size(); ++i) {
    // Neighbours in a sorted dictionary often have one value.
    if (i == 0 || !identical(values[i], values[i - 1])) {
      number = values_.insert(values + i);
    }
    std::fill(out + starts[i], out + (i + 1 < starts.size() ? starts[i + 1] : run.size()), number);
  }
  constexpr uint32_t kMaxSize = uint32_t{1} << 16;
  const uint32_t limit = std::min(kMaxSize, large_->size() / 2);
  if (values_.size() > limit || !cache_may_hold(values_.memory())) {
    is_abandoned_ = true;
  }
}

const uint32_t* CompactCoding::encode(Batch& batch) const {
  const uint32_t* large = large_->encode(batch);
  const auto* numbers = numbers_.as<uint16_t>();
  return Rows(batch).generate<uint32_t>([=](uint32_t row) { return numbers[large[row]]; });
}

Vector CompactCoding::decode(std::span<const uint32_t> numbers, Arena& arena) const {
  const auto* values = Rows(numbers.size(), arena).generate<OlapValue>([&](uint32_t row) {
    return *values_.tuple(numbers[row]);
  });
  return from_values(values, 1, large_->shape(), numbers.size(), arena);
}

}  // namespace olap
