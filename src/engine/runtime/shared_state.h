// Counters that all of the server's processes share. All zero at the start.
#pragma once

#include <atomic>
#include <cstdint>

namespace olap {

struct SharedState {
  std::atomic<int32_t> busy_threads;  // inside run_parallel
  std::atomic<int64_t> memory_bytes;  // charged to all budgets
  std::atomic<int64_t> cache_bytes;
  std::atomic<uint64_t> cache_directory_hash;  // of the directory that cache_bytes counts
  std::atomic<uint64_t> cache_releases;        // raised to make every process drop its parts
};

// Private to this process until the shim attaches shared memory.
SharedState& shared_state();

}  // namespace olap
