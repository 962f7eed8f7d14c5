#include "engine/group/array_table.h"

#include <algorithm>
#include <utility>

#include "engine/group/kernels.h"
#include "engine/runtime/job.h"

namespace olap {

uint64_t ArrayTable::size_for(const Codings& codings) {
  uint64_t size = 1;
  for (const auto& coding : codings) {
    if (coding == nullptr || (size *= coding->size()) > std::numeric_limits<int32_t>::max()) {
      return kUnknownCount;
    }
  }
  return size;
}

ArrayTable::ArrayTable(Codings codings, const StateLayout& layout, int row_count_word)
    : codings_(std::move(codings)),
      size_(static_cast<uint32_t>(size_for(codings_))),
      marks_rows_(row_count_word < 0),
      stride_(layout.words() + (marks_rows_ ? 1 : 0)),
      used_word_(marks_rows_ ? layout.words() : row_count_word),
      states_(Buffer::zeroed(size_t{size_} * stride_ * sizeof(int64_t))) {}

States ArrayTable::find(Batch& batch) {
  const uint32_t rows = batch.size();
  auto* offsets = batch.arena().allocate<uint32_t>(rows);
  uint32_t weight = stride_;
  for (const auto& coding : codings_) {
    const bool first = &coding == codings_.data();
    group_kernels::place_digits(coding->encode(batch), rows, weight, !first, offsets);
    weight *= coding->size();
  }
  if (marks_rows_) {
    int64_t* const marks = states_.as<int64_t>() + used_word_;
    for (uint32_t row = 0; row < rows; ++row) {
      marks[offsets[row]] = 1;
    }
  }
  return {states_.as<int64_t>(), offsets, rows, &blobs_};
}

States ArrayTable::used_states(uint32_t& next, uint32_t end, uint32_t most,
                               std::span<ArrayTable* const> twins, Arena& scratch) {
  checkpoint();
  auto* offsets = scratch.allocate<uint32_t>(most);
  const int64_t* const own = states_.as<int64_t>() + used_word_;
  const uint32_t stride = stride_;
  uint32_t count = 0;
  uint32_t number = next;
  for (; number < end && count < most; ++number) {
    const uint32_t offset = number * stride;
    int64_t used = own[offset];
    for (const ArrayTable* twin : twins) {
      used |= twin->states_.as<int64_t>()[offset + used_word_];
    }
    offsets[count] = offset;
    count += used != 0 ? 1 : 0;
  }
  next = number;
  return {states_.as<int64_t>(), offsets, count, &blobs_};
}

const Vector* ArrayTable::keys_of(const States& groups, Arena& scratch) const {
  auto* keys = scratch.allocate<Vector>(codings_.size());
  uint32_t weight = stride_;
  for (size_t key = 0; key < codings_.size(); ++key) {
    const uint32_t size = codings_[key]->size();
    const bool last = key + 1 == codings_.size();
    auto* numbers = scratch.allocate<uint32_t>(groups.size);
    std::transform(groups.offsets, groups.offsets + groups.size, numbers, [=](uint32_t offset) {
      return last ? offset / weight : offset / weight % size;
    });
    keys[key] = codings_[key]->decode({numbers, groups.size}, scratch);
    weight *= size;
  }
  return keys;
}

}  // namespace olap
