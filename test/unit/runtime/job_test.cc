#include "engine/runtime/job.h"

#include <gtest/gtest.h>

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "engine/runtime/error.h"
#include "engine/runtime/memory.h"
#include "engine/runtime/shared_state.h"
#include "engine/runtime/spill_file.h"
#include "unit/support/memory_store.h"

namespace olap::test {
namespace {

class JobTest : public testing::Test {
 protected:
  void SetUp() override { configure({.max_threads = 4, .cache_directory = ""}); }
  void TearDown() override {
    EXPECT_EQ(shared_state().busy_threads, 0);
    EXPECT_EQ(shared_state().memory_bytes, 0);
  }

  static std::string failure_of(std::function<void()> body) {
    try {
      MemoryStore().in_job(std::move(body));
    } catch (const EngineError& error) {
      return error.sqlstate + " " + error.what();
    }
    return "none";
  }
};

TEST_F(JobTest, RequestsOfAllThreadsAreServedOnTheCallingThread) {
  std::vector<int> answers(4);
  OlapJob* job = make_job([&] {
    run_parallel(4, [&](int worker) {
      for (int round = 0; round < 50; ++round) {
        int question = worker;
        ask(OLAP_REQUEST_EVALUATE, &question, [&] { answers[current_worker()] += question; });
      }
    });
  });
  const std::thread::id caller = std::this_thread::get_id();
  MemoryStore().run(job, [&](const OlapRequest& request) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    if (request.kind == OLAP_REQUEST_EVALUATE) {
      *static_cast<int*>(request.body) += 10;
    }
  });
  EXPECT_EQ(answers, (std::vector{500, 550, 600, 650}));
}

TEST_F(JobTest, DestroyingAJobUnwindsAllItsThreads) {
  std::atomic<int> started = 0;
  OlapJob* job = make_job([&] {
    run_parallel(4, [&](int worker) {
      const Buffer held(1000);
      for (++started;; checkpoint()) {
        if (worker % 2 == 1) {
          ask(OLAP_REQUEST_EVALUATE, nullptr);
        }
      }
    });
  });
  OlapError error{};
  while (started < 4) {
    ASSERT_NE(olap_job_step(job, &error), nullptr);
  }
  EXPECT_EQ(threads_used(job), 4);
  olap_job_destroy(job);
}

TEST_F(JobTest, TheFirstFailureStopsTheOtherWorkers) {
  const auto fail_in_last = [](int worker) {
    while (worker != 3) {
      checkpoint();
    }
    throw Error(sqlstate::kDivisionByZero, "division by zero");
  };
  EXPECT_EQ(failure_of([&] { run_parallel(4, fail_in_last); }), "22012 division by zero");
  EXPECT_EQ(failure_of([] { throw std::bad_alloc(); }), "53200 out of memory");
}

TEST_F(JobTest, OnceMayAskWhileOthersWait) {
  Once once;
  int fills = 0;
  MemoryStore().in_job([&] {
    run_parallel(
        4, [&](int) { once.run([&] { ask(OLAP_REQUEST_EVALUATE, nullptr, [&] { ++fills; }); }); });
  });
  EXPECT_EQ(fills, 1);
}

TEST_F(JobTest, ABusyMachineLeavesOneThreadForAllWorkers) {
  shared_state().busy_threads = 1000;
  std::vector<int> order;
  OlapJob* job =
      make_job([&] { run_parallel(3, [&](int) { order.push_back(current_worker()); }); });
  MemoryStore().drive(job);
  EXPECT_EQ(threads_used(job), 1);
  EXPECT_EQ(order, (std::vector{0, 1, 2}));
  olap_job_destroy(job);
  shared_state().busy_threads -= 1000;
}

TEST_F(JobTest, OtherJobsLowerTheLimit) {
  constexpr int64_t kMegabyte = 1 << 20;
  MemoryBudget first(100 * kMegabyte, 150 * kMegabyte);
  const MemoryBudget second(100 * kMegabyte, 150 * kMegabyte);
  first.charge(90 * kMegabyte);
  EXPECT_EQ(first.limit(), 100 * kMegabyte);
  EXPECT_EQ(second.limit(), 60 * kMegabyte);
  first.charge(-90 * kMegabyte);
  EXPECT_EQ(second.limit(), 100 * kMegabyte);
  EXPECT_EQ(first.peak(), 90 * kMegabyte);
}

TEST_F(JobTest, SpillFilesCountTowardsTheLimitWhileTheyLive) {
  configure({.temp_directory = testing::TempDir() + "olap_job_test/spill",
             .temp_file_limit = 2048,
             .cache_directory = ""});
  const std::string text(1500, 'x');
  const auto write_and_read = [&](SpillFile& file) {
    const std::vector<std::string_view> pieces{"ab", "", text};
    std::string back(4, ' ');
    file.read(file.append(pieces), back.data(), back.size());
    EXPECT_EQ(back, "abxx");
  };
  const auto one_after_the_other = [&] {
    for (int i = 0; i < 2; ++i) {
      SpillFile file;
      write_and_read(file);
    }
  };
  EXPECT_EQ(failure_of(one_after_the_other), "none");
  const auto both_at_once = [&] {
    SpillFile first;
    SpillFile second;
    write_and_read(first);
    write_and_read(second);
  };
  EXPECT_EQ(failure_of(both_at_once), "53400 temporary file size exceeds temp_file_limit (2kB)");
}

}  // namespace
}  // namespace olap::test
