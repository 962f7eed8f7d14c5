#include "engine/expr/tuple_set.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>

namespace olap {

uint32_t TupleSet::hash_of(const OlapValue* tuple) const {
  constexpr uint64_t kMultiplier = 0x9E3779B97F4A7C15;
  uint64_t hash = 0;
  for (const OlapValue& value : std::span(tuple, width_)) {
    if (value.kind == OLAP_VALUE_BYTES) {
      hash += XXH3_64bits(value.data, value.size);
    } else if (value.kind != OLAP_VALUE_NULL) {
      hash += value.integer;
    }
    hash *= kMultiplier;
    hash = (hash ^ (hash >> 32)) * kMultiplier;
  }
  return hash >> 32;
}

TupleSet::Slot& TupleSet::slot_of(const OlapValue* tuple, uint32_t hash) const {
  const uint32_t mask = capacity_ * 2 - 1;
  for (uint32_t i = hash & mask;; i = (i + 1) & mask) {
    Slot& slot = slots_.as<Slot>()[i];
    if (slot.successor == 0 ||
        (slot.hash == hash &&
         std::equal(tuple, tuple + width_, this->tuple(slot.successor - 1), identical))) {
      return slot;
    }
  }
}

uint32_t TupleSet::find(const OlapValue* tuple, uint32_t hash) const {
  return size_ == 0 ? kAbsent : slot_of(tuple, hash).successor - 1;
}

uint32_t TupleSet::insert(const OlapValue* tuple, uint32_t hash, const OlapValue* extra) {
  if (size_ == capacity_) {
    grow();
  }

  Slot& slot = slot_of(tuple, hash);
  if (slot.successor == 0) {
    OlapValue* copy = values_.as<OlapValue>() + size_ * stride_;
    for (size_t i = 0; i < stride_; ++i) {
      copy[i] = i < width_ ? tuple[i] : extra[i - width_];
      if (copy[i].kind == OLAP_VALUE_BYTES) {
        copy[i].data = text_.copy(bytes_of(copy[i])).data();
      }
    }
    slot = {hash, ++size_};
  }
  return slot.successor - 1;
}

void TupleSet::grow() {
  constexpr uint32_t kFirstCapacity = 32;
  const uint32_t capacity = std::max(kFirstCapacity, capacity_ * 2);
  Buffer values(capacity * stride_ * sizeof(OlapValue));
  std::copy_n(values_.as<OlapValue>(), size_ * stride_, values.as<OlapValue>());

  Buffer slots = Buffer::zeroed(size_t{capacity} * 2 * sizeof(Slot));
  const uint32_t mask = capacity * 2 - 1;
  for (const Slot& slot : std::span(slots_.as<Slot>(), size_t{capacity_} * 2)) {
    if (slot.successor != 0) {
      uint32_t i = slot.hash & mask;
      while (slots.as<Slot>()[i].successor != 0) {
        i = (i + 1) & mask;
      }
      slots.as<Slot>()[i] = slot;
    }
  }
  values_ = std::move(values);
  slots_ = std::move(slots);
  capacity_ = capacity;
}

}  // namespace olap
