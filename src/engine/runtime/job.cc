#include "engine/runtime/job.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <ctime>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "engine/runtime/error.h"
#include "engine/runtime/fiber.h"
#include "engine/runtime/memory.h"
#include "engine/runtime/simd.h"
#include "engine/runtime/thread_pool.h"

namespace olap {
namespace {

constexpr std::chrono::milliseconds kInterruptInterval{5};

struct ThreadState {
  OlapJob* job = nullptr;
  int worker = 0;
  bool in_parallel = false;
  bool serves_shim = false;  // this is the shim's thread, on the job's stack
};

thread_local ThreadState this_thread;

std::shared_ptr<const Settings>& latest_settings() {
  static std::shared_ptr<const Settings> latest = std::make_shared<Settings>();
  return latest;
}

// Coarse, and so several times cheaper to read than steady_clock.
std::chrono::nanoseconds coarse_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

template <typename Action>
std::exception_ptr failure_of(const Action& action) noexcept {
  try {
    action();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

[[noreturn]] void throw_cancelled() {
  throw Error(sqlstate::kCancelled, "the olap job was cancelled");
}

// A pool thread's request, on that thread's stack.
struct Question {
  OlapRequest request;
  const std::function<void()>* take;
  int worker;
  bool answered = false;
  std::exception_ptr failure = nullptr;
};

class FunctionBody final : public JobBody {
 public:
  explicit FunctionBody(std::function<void()> run) : run_(std::move(run)) {}
  void run() override { run_(); }

 private:
  std::function<void()> run_;
};

}  // namespace
}  // namespace olap

struct OlapJob {
  explicit OlapJob(std::unique_ptr<olap::JobBody> job_body)
      : settings(olap::latest_settings()),
        budget(
            std::make_shared<olap::MemoryBudget>(settings->query_memory, settings->total_memory)),
        body(std::move(job_body)),
        fiber_([this] { olap::guarded(&error_, [this] { body->run(); }); }) {}

  const OlapRequest* step(OlapError* error);
  void cancel();
  void checkpoint();
  void ask(OlapRequest request, const std::function<void()>& take);
  void run_parallel(int workers, const std::function<void(int)>& work);

  const std::shared_ptr<const olap::Settings> settings;
  const std::shared_ptr<olap::MemoryBudget> budget;
  const std::unique_ptr<olap::JobBody> body;
  int most_threads = 1;

 private:
  void resume();
  void hand_to_shim(OlapRequest request);
  void answer_questions();
  void record_failure(std::exception_ptr failure);
  void run_workers(std::atomic<int>& next, int workers, const std::function<void(int)>& work);
  void wait_for_pool_threads();

  // For the shim's thread alone.
  olap::Fiber fiber_;
  olap::ThreadState fiber_state_{this, 0, false, true};
  OlapRequest request_{};
  OlapError error_{};
  std::chrono::nanoseconds next_interrupt_check_{};
  bool cancelled_ = false;

  std::atomic<bool> stopping_{false};
  std::atomic<bool> has_questions_{false};
  std::mutex mutex_;  // guards what follows
  std::condition_variable changed_;
  std::deque<olap::Question*> questions_;
  int running_pool_threads_ = 0;
  std::exception_ptr first_failure_;
};

void OlapJob::resume() {
  next_interrupt_check_ = olap::coarse_now() + olap::kInterruptInterval;
  std::swap(olap::this_thread, fiber_state_);
  fiber_.resume();
  std::swap(olap::this_thread, fiber_state_);
}

const OlapRequest* OlapJob::step(OlapError* error) {
  if (!fiber_.ended()) {
    resume();
  }
  if (fiber_.ended()) {
    *error = error_;
    return nullptr;
  }
  error->sqlstate[0] = '\0';
  return &request_;
}

// The body unwinds by an exception from the place where it waits for the shim.
void OlapJob::cancel() {
  cancelled_ = true;
  stopping_ = true;
  while (fiber_.started() && !fiber_.ended()) {
    resume();
  }
}

void OlapJob::hand_to_shim(OlapRequest request) {
  if (!cancelled_) {
    request_ = request;
    fiber_.suspend();
  }
  if (cancelled_) {
    olap::throw_cancelled();
  }
}

void OlapJob::checkpoint() {
  if (olap::this_thread.serves_shim) {
    if (has_questions_.load(std::memory_order_relaxed)) {
      answer_questions();
    }
    if (olap::coarse_now() >= next_interrupt_check_) {
      hand_to_shim({OLAP_REQUEST_CHECK_INTERRUPTS, nullptr});
    }
  }
  if (stopping_.load(std::memory_order_relaxed)) {
    olap::throw_cancelled();
  }
}

// Every question gets an answer, if only a failure, because its thread waits for nothing else.
void OlapJob::answer_questions() {
  std::unique_lock lock(mutex_);
  while (!questions_.empty()) {
    olap::Question* question = questions_.front();
    questions_.pop_front();
    lock.unlock();
    const int own_worker = std::exchange(olap::this_thread.worker, question->worker);
    std::exception_ptr failure = olap::failure_of([&] { ask(question->request, *question->take); });
    olap::this_thread.worker = own_worker;
    lock.lock();
    question->failure = std::move(failure);
    question->answered = true;
    changed_.notify_all();
  }
  has_questions_ = false;
}

void OlapJob::ask(OlapRequest request, const std::function<void()>& take) {
  if (stopping_) {
    olap::throw_cancelled();
  }
  if (olap::this_thread.serves_shim) {
    hand_to_shim(request);
    if (take) {
      take();
    }
    return;
  }
  olap::Question question{request, &take, olap::this_thread.worker};
  std::unique_lock lock(mutex_);
  questions_.push_back(&question);
  has_questions_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return question.answered; });
  if (question.failure) {
    std::rethrow_exception(question.failure);
  }
}

void OlapJob::record_failure(std::exception_ptr failure) {
  if (failure) {
    const std::lock_guard lock(mutex_);
    if (!first_failure_) {
      first_failure_ = std::move(failure);
    }
    stopping_ = true;
  }
}

void OlapJob::run_workers(std::atomic<int>& next, int workers,
                          const std::function<void(int)>& work) {
  olap::this_thread.in_parallel = true;
  record_failure(olap::failure_of([&] {
    for (int worker = next++; worker < workers && !stopping_; worker = next++) {
      olap::this_thread.worker = worker;
      work(worker);
    }
  }));
  olap::this_thread.worker = 0;
  olap::this_thread.in_parallel = false;
}

void OlapJob::wait_for_pool_threads() {
  std::unique_lock lock(mutex_);
  while (running_pool_threads_ > 0) {
    if (questions_.empty()) {
      changed_.wait_for(lock, olap::kInterruptInterval);
    }
    lock.unlock();
    record_failure(olap::failure_of([this] { checkpoint(); }));
    lock.lock();
  }
}

void OlapJob::run_parallel(int workers, const std::function<void(int)>& work) {
  const olap::CoreShare share(std::min(workers, settings->max_threads), settings->max_threads);
  std::atomic<int> next{0};
  const auto help = [&, this] {
    olap::this_thread = {this, 0, false, false};
    run_workers(next, workers, work);
    olap::this_thread = {};
    const std::lock_guard lock(mutex_);
    --running_pool_threads_;
    changed_.notify_all();
  };
  record_failure(olap::failure_of([&] {
    const std::lock_guard lock(mutex_);
    while (running_pool_threads_ + 1 < share.threads() && olap::start_on_pool_thread(help)) {
      most_threads = std::max(most_threads, ++running_pool_threads_ + 1);
    }
  }));
  run_workers(next, workers, work);
  wait_for_pool_threads();
  if (cancelled_) {
    olap::throw_cancelled();
  }
  stopping_ = false;
  if (first_failure_) {
    std::rethrow_exception(std::exchange(first_failure_, nullptr));
  }
}

namespace olap {

const Settings& settings() {
  return this_thread.job != nullptr ? *this_thread.job->settings : *latest_settings();
}

void configure(Settings settings) {
  settings.max_threads = std::clamp(settings.max_threads, 1, kMaxWorkers);
  latest_settings() = std::make_shared<Settings>(std::move(settings));
}

const std::shared_ptr<MemoryBudget>& current_budget() {
  if (this_thread.job != nullptr) {
    return this_thread.job->budget;
  }
  static const auto outside_jobs =
      std::make_shared<MemoryBudget>(Settings{}.query_memory, Settings{}.total_memory);
  return outside_jobs;
}

OlapJob* make_job(std::unique_ptr<JobBody> body) {
  return new OlapJob(std::move(body));
}

OlapJob* make_job(std::function<void()> run) {
  return make_job(std::make_unique<FunctionBody>(std::move(run)));
}

JobBody& job_body(OlapJob* job) {
  return *job->body;
}

int threads_used(const OlapJob* job) {
  return job->most_threads;
}

void checkpoint() {
  if (OlapJob* job = this_thread.job) {
    job->checkpoint();
  }
}

void ask(OlapRequestKind kind, void* body, const std::function<void()>& take) {
  if (this_thread.job == nullptr) {
    throw Error(sqlstate::kInternal, "the olap engine made a request outside a job");
  }
  this_thread.job->ask({kind, body}, take);
}

void run_parallel(int workers, const std::function<void(int)>& work) {
  if (this_thread.job != nullptr && !this_thread.in_parallel && workers > 1) {
    this_thread.job->run_parallel(workers, work);
    return;
  }
  for (int worker = 0; worker < workers; ++worker) {
    work(worker);
  }
}

int current_worker() {
  return this_thread.worker;
}

void Once::run(const std::function<void()>& fill) {
  constexpr std::chrono::microseconds kPollInterval{50};
  while (!done()) {
    State idle = kIdle;
    if (!state_.compare_exchange_strong(idle, kRunning)) {
      checkpoint();
      std::this_thread::sleep_for(kPollInterval);
      continue;
    }
    const std::exception_ptr failure = failure_of(fill);
    state_.store(failure ? kIdle : kDone, std::memory_order_release);
    if (failure) {
      std::rethrow_exception(failure);
    }
  }
}

}  // namespace olap

bool olap_configure(const OlapSettings* settings, OlapError* error) {
  return olap::guarded(error, [&] {
    olap::configure({settings->max_threads, settings->query_memory, settings->total_memory,
                     settings->temp_directory, settings->temp_file_limit, settings->cache_directory,
                     settings->cache_size});
    olap::limit_simd(settings->simd);
  });
}

const OlapRequest* olap_job_step(OlapJob* job, OlapError* error) {
  return job->step(error);
}

void olap_job_destroy(OlapJob* job) {
  if (job != nullptr) {
    job->cancel();
    delete job;
  }
}
