#include "engine/group/accumulator.h"

#include <algorithm>
#include <array>

#include "engine/group/kernels.h"

namespace olap {

States States::subset(Positions positions, Arena& arena) const {
  States chosen = *this;
  chosen.size = static_cast<uint32_t>(positions.size());
  if (offsets != single_group_offsets()) {
    auto* gathered = arena.allocate<uint32_t>(positions.size());
    std::ranges::transform(positions, gathered, [this](uint16_t row) { return offsets[row]; });
    chosen.offsets = gathered;
  }
  return chosen;
}

const uint32_t* adjacent_offsets(uint32_t count, uint32_t stride, Arena& arena) {
  auto* offsets = arena.allocate<uint32_t>(count);
  group_kernels::count_in_steps(count, stride, offsets);
  return offsets;
}

const uint32_t* single_group_offsets() {
  static const std::array<uint32_t, kBatchRows> zeroes{};
  return zeroes.data();
}

uint32_t extreme_code(Batch& batch, int column, bool greatest) {
  return greatest ? group_kernels::greatest_code(batch.codes(column), batch.size())
                  : group_kernels::least_nonzero_code(batch.codes(column), batch.size());
}

}  // namespace olap
