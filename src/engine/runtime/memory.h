// Memory that is counted: a job's budget, and the buffers and arenas that are charged to it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace olap {

// Charging never fails: operators look at exceeded() and spill or drop what they can. Thread-safe.
class MemoryBudget {
 public:
  MemoryBudget(int64_t limit, int64_t total_limit) : limit_(limit), total_limit_(total_limit) {}

  // Negative to give back.
  void charge(int64_t bytes);

  // What the job may hold now: its own limit, or less when all jobs together are near theirs.
  [[nodiscard]] int64_t limit() const;
  [[nodiscard]] bool exceeded() const { return used() > limit(); }
  [[nodiscard]] int64_t used() const { return used_.load(std::memory_order_relaxed); }
  [[nodiscard]] int64_t peak() const { return peak_.load(std::memory_order_relaxed); }

  void count_spilled(int64_t bytes) { spilled_ += bytes; }
  [[nodiscard]] int64_t spilled() const { return spilled_; }

 private:
  int64_t limit_;
  int64_t total_limit_;
  std::atomic<int64_t> used_{0};
  std::atomic<int64_t> peak_{0};
  std::atomic<int64_t> spilled_{0};
};

// The running job's budget; outside a job, one for the process.
const std::shared_ptr<MemoryBudget>& current_budget();

// What different threads write is kept this far apart.
inline constexpr size_t kCacheLineBytes = 64;

// Buffers and arena allocations can be read and written this far past their end.
inline constexpr size_t kSimdPadding = 64;

// Uninitialised bytes, aligned to 64 and charged to the budget that was current at creation.
// Large ones use huge pages, and go back to the system when freed.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t size);
  static Buffer zeroed(size_t size);
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer();

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] char* data() const { return data_; }
  template <typename T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data_);
  }

 private:
  void swap(Buffer& other) noexcept;

  char* data_ = nullptr;
  size_t size_ = 0;
  std::shared_ptr<MemoryBudget> budget_;
};

// Hands out memory that is all released at once. For one thread at a time.
class Arena {
 public:
  // Uninitialised and aligned to 64.
  template <typename T>
  T* allocate(size_t count) {
    return reinterpret_cast<T*>(take(count * sizeof(T), kSimdPadding, kSimdPadding));
  }

  // The object's destructor never runs, so it must own nothing.
  template <typename T, typename... Arguments>
  T& create(Arguments&&... arguments) {
    return *new (take(sizeof(T), alignof(T), 0)) T(std::forward<Arguments>(arguments)...);
  }

  // Unaligned and packed tightly: what follows may be read, but not written.
  char* allocate_text(size_t size) { return take(size, 1, 0); }
  std::string_view copy(std::string_view text);

  // Invalidates all that was handed out, and keeps a block for use again.
  void reset();
  [[nodiscard]] size_t reserved() const { return reserved_; }
  [[nodiscard]] size_t next_block_bytes() const;
  [[nodiscard]] size_t used() const { return reserved_ - capacity_ + used_; }

 private:
  char* take(size_t size, size_t alignment, size_t padding) {
    const size_t start = (used_ + alignment - 1) & ~(alignment - 1);
    if (start + size + padding >= capacity_) {
      return take_from_new_block(size + padding);
    }
    used_ = start + size + padding;
    return blocks_.back().data() + start;
  }
  char* take_from_new_block(size_t size);

  std::vector<Buffer> blocks_;
  size_t used_ = 0;
  size_t capacity_ = 0;
  size_t reserved_ = 0;
};

}  // namespace olap
