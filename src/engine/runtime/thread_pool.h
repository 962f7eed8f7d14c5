// The process's helper threads, and their share of the machine.
#pragma once

#include <functional>

namespace olap {

// Runs `task`, which must not throw, on an idle or a new thread that has all signals blocked.
// False if no thread could be started.
bool start_on_pool_thread(std::function<void()> task) noexcept;

// Counts the calling thread, and as many more as the other processes leave cores for.
class CoreShare {
 public:
  CoreShare(int wanted_threads, int max_threads);
  CoreShare(const CoreShare&) = delete;
  CoreShare& operator=(const CoreShare&) = delete;
  ~CoreShare();

  // At least 1.
  [[nodiscard]] int threads() const { return threads_; }

 private:
  int threads_ = 1;
};

}  // namespace olap
