#include "engine/runtime/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "engine/runtime/shared_state.h"

namespace olap {
namespace {

class ThreadPool {
 public:
  bool start(std::function<void()> task) {
    {
      const std::lock_guard lock(mutex_);
      if (idle_threads_ <= tasks_.size() && !add_thread()) {
        return false;
      }
      tasks_.push_back(std::move(task));
    }
    task_added_.notify_one();
    return true;
  }

 private:
  bool add_thread() {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool started = true;
    try {
      std::thread([this] { serve(); }).detach();
      ++idle_threads_;
    } catch (const std::exception&) {
      started = false;
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    return started;
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      task_added_.wait(lock, [this] { return !tasks_.empty(); });
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      --idle_threads_;
      lock.unlock();
      task();
      lock.lock();
      ++idle_threads_;
    }
  }

  std::mutex mutex_;
  std::condition_variable task_added_;
  std::deque<std::function<void()>> tasks_;
  size_t idle_threads_ = 0;
};

}  // namespace

bool start_on_pool_thread(std::function<void()> task) {
  // Never destroyed: its threads wait on it until the process is gone.
  static auto* const pool = new ThreadPool;
  return pool->start(std::move(task));
}

CoreShare::CoreShare(int wanted_threads, int max_threads) {
  static const int cores = static_cast<int>(std::thread::hardware_concurrency());
  std::atomic<int32_t>& busy = shared_state().busy_threads;
  int32_t others = busy.load();
  do {
    threads_ = std::clamp(std::max(cores, max_threads) - others, 1, wanted_threads);
  } while (!busy.compare_exchange_weak(others, others + threads_));
}

CoreShare::~CoreShare() {
  shared_state().busy_threads -= threads_;
}

}  // namespace olap
