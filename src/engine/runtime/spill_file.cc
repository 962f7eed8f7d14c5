#include "engine/runtime/spill_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include "engine/runtime/error.h"
#include "engine/runtime/job.h"
#include "engine/runtime/memory.h"
#include "engine/runtime/thread_pool.h"

namespace olap {
namespace {

std::atomic<int64_t> process_file_bytes{0};

[[noreturn]] void throw_file_error(const char* action) {
  const int code = errno;
  throw Error(code == ENOSPC ? sqlstate::kDiskFull : sqlstate::kIoError,
              std::string("could not ") + action +
                  " a temporary file: " + std::generic_category().message(code));
}

int create_nameless_file() {
  const std::string& directory = settings().temp_directory;
  std::error_code reported_below;
  std::filesystem::create_directories(directory, reported_below);
  // PostgreSQL removes files with this prefix at start-up, should the process die before unlink.
  std::string path = directory + "/pgsql_tmp.olap.XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) {
    throw_file_error("create");
  }
  unlink(path.c_str());
  return descriptor;
}

// Repeats preadv or pwritev until all pieces are done.
template <typename Transfer>
void transfer_all(const char* action, Transfer transfer, int descriptor, std::span<iovec> pieces,
                  uint64_t offset) {
  size_t done = 0;
  for (;;) {
    while (!pieces.empty() && done >= pieces[0].iov_len) {
      done -= pieces[0].iov_len;
      pieces = pieces.subspan(1);
    }
    if (pieces.empty()) {
      return;
    }
    pieces[0] = {static_cast<char*>(pieces[0].iov_base) + done, pieces[0].iov_len - done};
    errno = EIO;
    const ssize_t count = transfer(descriptor, pieces.data(), std::min<int>(pieces.size(), IOV_MAX),
                                   static_cast<off_t>(offset));
    if (count <= 0 && errno != EINTR) {
      throw_file_error(action);
    }
    done = std::max<ssize_t>(count, 0);
    offset += done;
  }
}

}  // namespace

SpillFile::SpillFile() : descriptor_(create_nameless_file()) {}

SpillFile::~SpillFile() {
  process_file_bytes -= static_cast<int64_t>(size_);
  // Letting go of the file frees its pages, at 0.12 ms a megabyte, which a cancelled query cannot
  // wait for. So a mapping outlives the descriptor, and another thread removes that.
  constexpr uint64_t kSlowToFree = uint64_t{64} << 20;
  void* const last_hold =
      size_ < kSlowToFree ? MAP_FAILED : mmap(nullptr, 1, PROT_NONE, MAP_SHARED, descriptor_, 0);
  close(descriptor_);
  const auto let_go = [last_hold] { munmap(last_hold, 1); };
  if (last_hold != MAP_FAILED && !start_on_pool_thread(let_go)) {
    let_go();
  }
}

uint64_t SpillFile::append(const void* data, size_t size) {
  const std::string_view piece(static_cast<const char*>(data), size);
  return append({&piece, 1});
}

uint64_t SpillFile::append(std::span<const std::string_view> pieces) {
  std::vector<iovec> vectors;
  size_t size = 0;
  for (const std::string_view piece : pieces) {
    vectors.push_back({const_cast<char*>(piece.data()), piece.size()});
    size += piece.size();
  }
  const uint64_t offset = size_.fetch_add(size);
  const int64_t total = process_file_bytes += static_cast<int64_t>(size);
  const int64_t limit = settings().temp_file_limit;
  if (limit >= 0 && total > limit) {
    throw Error(sqlstate::kConfigurationLimit, "temporary file size exceeds temp_file_limit (" +
                                                   std::to_string(limit / 1024) + "kB)");
  }
  transfer_all("write to", pwritev, descriptor_, vectors, offset);
  current_budget()->count_spilled(static_cast<int64_t>(size));
  return offset;
}

void SpillFile::read(uint64_t offset, void* data, size_t size) const {
  iovec piece{data, size};
  transfer_all("read from", preadv, descriptor_, {&piece, 1}, offset);
}

}  // namespace olap
