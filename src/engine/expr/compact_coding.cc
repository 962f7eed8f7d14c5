#include "engine/expr/compact_coding.h"

#include <algorithm>
#include <utility>

#include "engine/expr/host_function.h"

namespace olap {

CompactCoding::CompactCoding(const Coding& large, const Shape& shape, uint32_t first)
    : large_(&large),
      shape_(shape),
      sweep_(first, large_->size()),
      numbers_(large_->size() * sizeof(uint16_t)) {
  std::fill_n(numbers_.as<uint16_t>(), first, 0);
}

bool CompactCoding::prepare() {
  sweep_.complete([this](std::span<const uint32_t> run, Arena& arena) { add(run, arena); });
  return !is_abandoned_;
}

void CompactCoding::add(std::span<const uint32_t> run, Arena& arena) {
  if (is_abandoned_) {
    return;
  }
  const Rows rows(run.size(), arena);
  const Vector vector = large_->decode(run, arena);
  const OlapValue* values = rows.tuples(&vector, {&shape_, 1});
  // Neighbours in a sorted dictionary often have one value, which is looked up only once.
  const Positions starts = rows.positions(rows.generate<uint8_t>(
      [=](uint32_t row) { return row == 0 || !identical(values[row], values[row - 1]); }));

  constexpr uint32_t kMaxSize = uint32_t{1} << 16;
  const uint32_t limit = std::min(kMaxSize, large_->size() / 2);
  uint16_t* out = numbers_.as<uint16_t>() + run.front();
  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i < starts.size(); ++i) {
    const uint32_t end = i + 1 < starts.size() ? starts[i + 1] : rows.size();
    std::fill(out + starts[i], out + end, values_.insert(values + starts[i]));
  }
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
  return from_values(values, 1, shape_, numbers.size(), arena);
}

}  // namespace olap
