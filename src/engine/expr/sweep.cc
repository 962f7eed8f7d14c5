#include "engine/expr/sweep.h"

#include <algorithm>
#include <numeric>

#include "engine/values/vector.h"

namespace olap {
namespace {

constexpr uint64_t kPartSize = uint64_t{8} * kBatchRows;

}  // namespace

Sweep::Sweep(uint32_t first, uint32_t end)
    : first_(first), end_(end), parts_((end - first + kPartSize - 1) / kPartSize) {}

void Sweep::complete(const Visit& visit) {
  if (done_.load(std::memory_order_acquire)) {
    return;
  }
  Arena arena;
  for (size_t part = next_part_++; part < parts_.size(); part = next_part_++) {
    visit_part(part, visit, arena);
  }
  // Waits for the parts that other threads took.
  for (size_t part = 0; part < parts_.size(); ++part) {
    visit_part(part, visit, arena);
  }
  done_.store(true, std::memory_order_release);
}

void Sweep::visit_part(size_t part, const Visit& visit, Arena& arena) {
  parts_[part].run([&] {
    const uint64_t end = std::min<uint64_t>(end_, first_ + (part + 1) * kPartSize);
    for (uint64_t start = first_ + part * kPartSize; start < end; start += kBatchRows) {
      checkpoint();
      const size_t count = std::min<uint64_t>(kBatchRows, end - start);
      auto* numbers = arena.allocate<uint32_t>(count);
      std::iota(numbers, numbers + count, static_cast<uint32_t>(start));
      visit({numbers, count}, arena);
      arena.reset();
    }
  });
}

}  // namespace olap
