// What running code can ask of the job that it belongs to, from any of the job's threads.
//
// A job's body runs on the shim's thread but on a stack of its own, so it is straight-line code
// that steps aside whenever the shim has something to do. Never call checkpoint() or ask() while
// holding a lock that another thread of the job may wait for, nor from a destructor or a catch
// block: they switch stacks and throw.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "engine/abi/job.h"

namespace olap {

inline constexpr int kMaxWorkers = 64;

struct Settings {
  int max_threads = 1;
  int64_t query_memory = int64_t{1} << 30;
  int64_t total_memory = int64_t{4} << 30;
  std::string temp_directory = "/tmp";
  int64_t temp_file_limit = -1;
  std::string cache_directory;  // empty: nothing is cached
  int64_t cache_size = 0;
};

// The running job's settings; outside a job, the latest ones.
const Settings& settings();

// Replaces the settings for later jobs.
void configure(Settings settings);

class JobBody {
 public:
  JobBody() = default;
  JobBody(const JobBody&) = delete;
  JobBody& operator=(const JobBody&) = delete;
  virtual ~JobBody() = default;

  virtual void run() = 0;
};

// The body lives until olap_job_destroy.
OlapJob* make_job(std::unique_ptr<JobBody> body);
OlapJob* make_job(std::function<void()> run);
JobBody& job_body(OlapJob* job);

// Throws if the job was cancelled, and lets the shim in when it is due. Costs a few nanoseconds;
// every loop calls it at least once a millisecond. Does nothing outside a job.
void checkpoint();

// Waits until the shim has served the request, then calls `take` while the memory that the shim
// put into `body` is valid. The shim waits meanwhile, so `take` only copies; it may not ask.
void ask(OlapRequestKind kind, void* body, const std::function<void()>& take = nullptr);

// Calls `work` once for each worker from 0 to `workers` - 1, on as many threads as the machine can
// spare, so workers must not wait for each other. Rethrows the first failure, after stopping the
// others. Outside a job, or inside another call of it, the workers take turns on this thread.
void run_parallel(int workers, const std::function<void(int worker)>& work);

// The number that the outermost run_parallel gave this thread, or 0: an index for per-worker state.
int current_worker();

// Runs `fill` once, on the first thread that needs it. Unlike std::call_once, `fill` may ask the
// shim: the threads that wait for it keep serving requests.
class Once {
 public:
  void run(const std::function<void()>& fill);
  [[nodiscard]] bool done() const { return state_.load(std::memory_order_acquire) == kDone; }

 private:
  enum State : uint8_t { kIdle, kRunning, kDone };
  std::atomic<State> state_{kIdle};
};

// The most threads that the job has used at once.
int threads_used(const OlapJob* job);

}  // namespace olap
