// Prints how many bytes a second all cores together can read from memory.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

namespace {

// Far larger than any processor cache.
constexpr size_t kBytes = size_t{2} << 30;
constexpr int kRuns = 7;

double seconds_to_read(const std::vector<char>& memory) {
  const size_t cores = std::max(1U, std::thread::hardware_concurrency());
  const size_t share = memory.size() / cores;
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::thread> threads;
  for (size_t core = 0; core < cores; ++core) {
    threads.emplace_back([&, core] {
      // The C library searches with the widest vectors that the processor has.
      if (std::memchr(memory.data() + core * share, 0, share) != nullptr) std::abort();
    });
  }
  for (std::thread& thread : threads) thread.join();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main() {
  const std::vector<char> memory(kBytes, 1);
  double best = seconds_to_read(memory);
  for (int run = 1; run < kRuns; ++run) best = std::min(best, seconds_to_read(memory));
  std::printf("%.0f\n", kBytes / best);
}
