#include "engine/group/partitions.h"

#include <algorithm>
#include <utility>

namespace olap {

void Partitions::add(const States& records, bool single_rows, Arena& scratch) {
  auto* numbers = scratch.allocate<uint64_t>(records.size);
  layout_.key.hash(records, numbers);
  const uint32_t shift = 64 - kPartitionBits * (level_ + 1);
  std::transform(numbers, numbers + records.size, numbers,
                 [shift](uint64_t hash) { return (hash >> shift) % kPartitionCount; });
  if (single_rows && !std::exchange(tried_squeezing_, true)) {
    if (const std::optional<Squeezer> squeezer = Squeezer::learn(layout_, records)) {
      squeezed_ = std::make_unique<Squeezed>(*squeezer, file_);
    }
  }
  const std::optional<States> squeezed =
      single_rows && squeezed_ ? squeezed_->squeezer.squeeze(records, scratch) : std::nullopt;
  if (squeezed) {
    squeezed_->store.add(*squeezed, numbers);
  } else {
    whole_.add(records, numbers);
  }
}

size_t Partitions::bytes_in_memory() const {
  return whole_.bytes_in_memory() + (squeezed_ ? squeezed_->store.bytes_in_memory() : 0);
}

void Partitions::spill() {
  whole_.spill();
  if (squeezed_) {
    squeezed_->store.spill();
  }
  has_spilled_ = true;
}

void Partitions::read(uint32_t number, Arena& scratch, const PartitionStore::Visit& visit) {
  whole_.read(number, [&](const States& records) {
    scratch.reset();
    visit(records);
  });
  if (squeezed_) {
    squeezed_->store.read(number, [&](const States& records) {
      scratch.reset();
      visit(squeezed_->squeezer.restore(records, scratch));
    });
  }
}

}  // namespace olap
