#include "engine/runtime/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "engine/runtime/shared_state.h"

namespace olap {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;
// From this size on, memory comes straight from the kernel.
constexpr size_t kMappedBytes = size_t{1} << 20;

// However many jobs run, each may hold this much: below it, spilling makes no progress.
constexpr int64_t kLeastLimit = int64_t{8} << 20;

// This process's part of the shared count, given back when it exits with buffers still cached.
class ProcessCharge {
 public:
  ProcessCharge() = default;
  ProcessCharge(const ProcessCharge&) = delete;
  ProcessCharge& operator=(const ProcessCharge&) = delete;
  ~ProcessCharge() {
    if (bytes_ != 0) {
      add(-bytes_);
    }
    exited_ = true;
  }

  void add(int64_t bytes) {
    if (!exited_) {
      bytes_.fetch_add(bytes, std::memory_order_relaxed);
      shared_state().memory_bytes.fetch_add(bytes, std::memory_order_relaxed);
    }
  }

 private:
  std::atomic<int64_t> bytes_{0};
  std::atomic<bool> exited_{false};
};

ProcessCharge process_charge;

// Freed blocks of middling size. malloc would hand them back to the kernel, and the page faults of
// getting them again cost more than a whole lookup.
class SpareBlocks {
 public:
  static bool keeps(size_t size) { return size >= kLeastBytes && size < kMappedBytes; }
  static size_t rounded(size_t size) { return size_t{kStepBytes} * (size_class(size) + 1); }

  char* take(size_t size) {
    const std::lock_guard lock(mutex_);
    char*& first = first_[size_class(size)];
    char* block = first;
    if (block != nullptr) {
      std::memcpy(static_cast<void*>(&first), block, sizeof first);
      kept_bytes_ -= rounded(size);
    }
    return block;
  }

  bool keep(char* block, size_t size) {
    const std::lock_guard lock(mutex_);
    if (kept_bytes_ + rounded(size) > kMostKeptBytes) {
      return false;
    }
    char*& first = first_[size_class(size)];
    std::memcpy(block, static_cast<const void*>(&first), sizeof first);
    first = block;
    kept_bytes_ += rounded(size);
    return true;
  }

 private:
  static constexpr size_t kLeastBytes = size_t{8} << 10;
  static constexpr size_t kStepBytes = size_t{4} << 10;
  static constexpr size_t kMostKeptBytes = size_t{4} << 20;

  static size_t size_class(size_t size) { return (size - 1) / kStepBytes; }

  std::mutex mutex_;
  std::array<char*, kMappedBytes / kStepBytes> first_{};
  size_t kept_bytes_ = 0;
};

SpareBlocks spare_blocks;

size_t round_up(size_t size, size_t unit) {
  return (size + unit - 1) / unit * unit;
}

// Huge pages need an aligned address, which mmap does not promise.
char* map_zeroes(size_t size) {
  const size_t length = round_up(size, kHugePageBytes);
  void* mapped = mmap(nullptr, length + kHugePageBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) {
    throw std::bad_alloc();
  }
  const auto address = reinterpret_cast<uintptr_t>(mapped);
  const size_t lead = round_up(address, kHugePageBytes) - address;
  char* start = static_cast<char*>(mapped) + lead;
  if (lead > 0) {
    munmap(mapped, lead);
  }
  munmap(start + length, kHugePageBytes - lead);
  // A last piece that is mostly unused stays in small pages.
  madvise(start, (size + kHugePageBytes / 4) / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
  return start;
}

char* allocate(size_t size) {
  if (size >= kMappedBytes) {
    return map_zeroes(size);
  }
  if (SpareBlocks::keeps(size)) {
    if (char* block = spare_blocks.take(size)) {
      return block;
    }
    size = SpareBlocks::rounded(size);
  }
  void* block = std::aligned_alloc(kSimdPadding, round_up(size, kSimdPadding));
  if (block == nullptr) {
    throw std::bad_alloc();
  }
  return static_cast<char*>(block);
}

void release(char* block, size_t size) {
  if (size >= kMappedBytes) {
    munmap(block, round_up(size, kHugePageBytes));
  } else if (!SpareBlocks::keeps(size) || !spare_blocks.keep(block, size)) {
    std::free(block);
  }
}

}  // namespace

void MemoryBudget::charge(int64_t bytes) {
  process_charge.add(bytes);
  const int64_t now = used_.fetch_add(bytes, std::memory_order_relaxed) + bytes;
  int64_t peak = peak_.load(std::memory_order_relaxed);
  while (now > peak && !peak_.compare_exchange_weak(peak, now, std::memory_order_relaxed)) {
  }
}

int64_t MemoryBudget::limit() const {
  const int64_t others = shared_state().memory_bytes.load(std::memory_order_relaxed) - used();
  return std::min(limit_, std::max(kLeastLimit, total_limit_ - others));
}

Buffer::Buffer(size_t size)
    : data_(allocate(size + kSimdPadding)), size_(size), budget_(current_budget()) {
  budget_->charge(static_cast<int64_t>(size_));
}

Buffer Buffer::zeroed(size_t size) {
  Buffer buffer(size);
  if (size + kSimdPadding < kMappedBytes) {
    std::memset(buffer.data_, 0, size);
  }
  return buffer;
}

Buffer::~Buffer() {
  if (data_ != nullptr) {
    release(data_, size_ + kSimdPadding);
    budget_->charge(-static_cast<int64_t>(size_));
  }
}

void Buffer::swap(Buffer& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(budget_, other.budget_);
}

std::string_view Arena::copy(std::string_view text) {
  char* bytes = allocate_text(text.size());
  std::ranges::copy(text, bytes);
  return {bytes, text.size()};
}

void Arena::reset() {
  // One block that is as large as all together were, so that the next round fits it.
  constexpr size_t kMostKeptBytes = size_t{2} << 20;
  if (blocks_.size() > 1 || capacity_ > kMostKeptBytes) {
    const size_t wanted = std::min(std::bit_ceil(reserved_), kMostKeptBytes) - kSimdPadding;
    blocks_.clear();
    capacity_ = reserved_ = 0;
    blocks_.emplace_back(wanted);
    capacity_ = reserved_ = wanted;
  }
  used_ = 0;
}

size_t Arena::next_block_bytes() const {
  constexpr size_t kFirstBytes = size_t{32} << 10;
  return std::clamp(std::bit_ceil(reserved_), kFirstBytes, kHugePageBytes);
}

char* Arena::take_from_new_block(size_t size) {
  blocks_.emplace_back(std::max(size, next_block_bytes() - kSimdPadding));
  capacity_ = blocks_.back().size();
  reserved_ += capacity_;
  used_ = size;
  return blocks_.back().data();
}

}  // namespace olap
