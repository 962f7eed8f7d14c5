#include "engine/runtime/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "engine/runtime/shared_state.h"

namespace olap {
namespace {

// Linux likes to wake a thread on its waker's core, above all in a virtual machine, and leaves the
// two there for longer than most queries take. So that core is forbidden until the thread runs.
class CoreAvoidance {
 public:
  void begin(pthread_t thread) {
    if (sched_getaffinity(0, sizeof(allowed_), &allowed_) != 0) {
      return;
    }
    cpu_set_t others = allowed_;
    CPU_CLR(sched_getcpu(), &others);
    is_active_ = pthread_setaffinity_np(thread, sizeof(others), &others) == 0;
  }

  // From the thread itself.
  void end() {
    if (std::exchange(is_active_, false)) {
      sched_setaffinity(0, sizeof(allowed_), &allowed_);
    }
  }

 private:
  cpu_set_t allowed_{};
  bool is_active_ = false;
};

class ThreadPool {
 public:
  bool start(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    if (idle_.empty() && !add_thread()) {
      return false;
    }
    Member& member = *idle_.back();
    idle_.pop_back();
    member.task = std::move(task);
    member.avoidance.begin(member.thread);
    lock.unlock();
    member.has_task.notify_one();
    return true;
  }

 private:
  struct Member {
    pthread_t thread{};
    std::function<void()> task;
    std::condition_variable has_task;
    CoreAvoidance avoidance;
  };

  bool add_thread() {
    idle_.reserve(members_.size() + 1);
    Member& member = members_.emplace_back();
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    try {
      std::thread thread([this, &member] { serve(member); });
      member.thread = thread.native_handle();
      thread.detach();
      idle_.push_back(&member);
    } catch (const std::exception&) {
      members_.pop_back();
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    return !idle_.empty();
  }

  [[noreturn]] void serve(Member& member) {
    std::unique_lock lock(mutex_);
    for (;;) {
      member.has_task.wait(lock, [&] { return member.task != nullptr; });
      const std::function<void()> task = std::exchange(member.task, nullptr);
      lock.unlock();
      member.avoidance.end();
      task();
      lock.lock();
      idle_.push_back(&member);
    }
  }

  std::mutex mutex_;
  std::deque<Member> members_;
  std::vector<Member*> idle_;  // has room for all
};

}  // namespace

bool start_on_pool_thread(std::function<void()> task) noexcept {
  try {
    // Never destroyed: its threads wait on it until the process is gone.
    static auto* const pool = new ThreadPool;
    return pool->start(std::move(task));
  } catch (const std::bad_alloc&) {
    return false;
  }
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
