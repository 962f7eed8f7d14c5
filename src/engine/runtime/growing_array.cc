#include "engine/runtime/growing_array.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

namespace olap {
namespace {

constexpr size_t kLeastBytes = 64;
// A huge page. From this size on the memory is a mapping, with one more such page as padding.
constexpr size_t kMappedBytes = size_t{2} << 20;

void* map_or_remap(void* mapping, size_t old_capacity, size_t capacity) {
  const size_t length = capacity + kMappedBytes;
  void* grown =
      mapping != nullptr
          ? mremap(mapping, old_capacity + kMappedBytes, length, MREMAP_MAYMOVE)
          : mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (grown == MAP_FAILED) {
    return nullptr;
  }
  madvise(grown, length, MADV_HUGEPAGE);
  return grown;
}

}  // namespace

GrowingMemory::~GrowingMemory() {
  if (capacity_ >= kMappedBytes) {
    munmap(data_, capacity_ + kMappedBytes);
  } else {
    std::free(data_);
  }
  if (budget_) {
    budget_->charge(-static_cast<int64_t>(capacity_));
  }
}

void GrowingMemory::grow(size_t size) {
  const size_t capacity = std::bit_ceil(std::max(size, kLeastBytes));
  const bool was_mapped = capacity_ >= kMappedBytes;
  void* grown = capacity < kMappedBytes
                    ? std::realloc(data_, capacity + kSimdPadding)
                    : map_or_remap(was_mapped ? data_ : nullptr, capacity_, capacity);
  if (grown == nullptr) {
    throw std::bad_alloc();
  }
  if (capacity >= kMappedBytes && !was_mapped && data_ != nullptr) {
    std::memcpy(grown, data_, capacity_);
    std::free(data_);
  }
  if (!budget_) {
    budget_ = current_budget();
  }
  budget_->charge(static_cast<int64_t>(capacity - capacity_));
  data_ = grown;
  capacity_ = capacity;
}

void GrowingMemory::swap(GrowingMemory& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(capacity_, other.capacity_);
  std::swap(budget_, other.budget_);
}

}  // namespace olap
