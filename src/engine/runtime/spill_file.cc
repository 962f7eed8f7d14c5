#include "engine/runtime/spill_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "engine/runtime/error.h"
#include "engine/runtime/job.h"
#include "engine/runtime/memory.h"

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
  mkdir(directory.c_str(), S_IRWXU);
  // PostgreSQL removes files with this prefix at start-up, should the process die before unlink.
  std::string path = directory + "/pgsql_tmp.olap.XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) {
    throw_file_error("create");
  }
  unlink(path.c_str());
  return descriptor;
}

// Repeats pread or pwrite until all bytes are done.
template <typename Byte, typename Transfer>
void transfer_all(const char* action, Transfer transfer, int descriptor, Byte* data, size_t size,
                  uint64_t offset) {
  for (size_t done = 0; done < size;) {
    errno = EIO;
    const ssize_t count =
        transfer(descriptor, data + done, size - done, static_cast<off_t>(offset + done));
    if (count > 0) {
      done += count;
    } else if (errno != EINTR) {
      throw_file_error(action);
    }
  }
}

}  // namespace

SpillFile::SpillFile() : descriptor_(create_nameless_file()) {}

SpillFile::~SpillFile() {
  process_file_bytes -= static_cast<int64_t>(size_);
  close(descriptor_);
}

uint64_t SpillFile::append(const void* data, size_t size) {
  const uint64_t offset = size_.fetch_add(size);
  const int64_t total = process_file_bytes += static_cast<int64_t>(size);
  const int64_t limit = settings().temp_file_limit;
  if (limit >= 0 && total > limit) {
    throw Error(sqlstate::kConfigurationLimit, "temporary file size exceeds temp_file_limit (" +
                                                   std::to_string(limit / 1024) + "kB)");
  }
  transfer_all("write to", pwrite, descriptor_, static_cast<const char*>(data), size, offset);
  current_budget()->count_spilled(static_cast<int64_t>(size));
  return offset;
}

void SpillFile::read(uint64_t offset, void* data, size_t size) const {
  transfer_all("read from", pread, descriptor_, static_cast<char*>(data), size, offset);
}

}  // namespace olap
