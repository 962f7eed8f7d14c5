// A file is <cache_directory>/olap-<database>-<relation>/<content hash>-<kind>-<number>, and
// holds the part and its padding. It never changes once it has that name.
//
// An exclusive flock on the directory guards the shared count of bytes. Each file has a shared
// flock, which lasts as long as the mapping does: eviction leaves such files, since removing one
// would free no space.
#include "engine/segment/file_cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <string>
#include <unordered_set>
#include <vector>

#include "engine/runtime/job.h"
#include "engine/runtime/shared_state.h"

namespace olap {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::string_view kTablePrefix = "olap-";
// Large writes give large pages in the kernel's cache, which map at the speed of memory.
constexpr size_t kWriteBytes = size_t{4} << 20;
constexpr int64_t kDiskBlockBytes = 4096;
// The volume probably holds the WAL too. A tenth of it stays free, up to this much.
constexpr int64_t kMaxReserveBytes = int64_t{4} << 30;
constexpr int64_t kReserveDivisor = 10;
// Eviction lists every file, so it frees this fraction of the cache beyond what it must.
constexpr int64_t kEvictionSlackDivisor = 16;
// After a search for room has failed, a process waits this many times as long before the next.
constexpr int kRetryFactor = 20;

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) {
      close(number_);
    }
  }

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] bool lock(int operation) const {
    return TEMP_FAILURE_RETRY(flock(number_, operation)) == 0;
  }

 private:
  int number_;
};

Descriptor open_to_read(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

struct CachedFile {
  std::string path;
  int64_t bytes;
  std::pair<int64_t, int64_t> last_mapped;
};

int64_t disk_bytes(int64_t size) {
  return (size + kDiskBlockBytes - 1) / kDiskBlockBytes * kDiskBlockBytes;
}

std::string database_prefix(uint32_t database) {
  return std::string(kTablePrefix) + std::to_string(database) + '-';
}

std::string table_directory(uint32_t database, uint32_t relation) {
  return settings().cache_directory + '/' + database_prefix(database) + std::to_string(relation);
}

std::string segment_prefix(ContentHash segment) {
  return std::to_string(segment.high) + '.' + std::to_string(segment.low) + '-';
}

std::string path_of(const PartKey& key) {
  std::string path = table_directory(key.database, key.relation) + '/';
  path += segment_prefix(key.segment);
  return path + std::to_string(static_cast<uint32_t>(key.id.kind)) + '-' +
         std::to_string(key.id.number);
}

std::vector<fs::path> list_directory(const fs::path& directory) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; entry != end; entry.increment(error)) {
    paths.push_back(entry->path());
  }
  return paths;
}

// The directory may hold other things, which are never touched.
std::vector<fs::path> table_directories() {
  std::vector<fs::path> paths = list_directory(settings().cache_directory);
  std::erase_if(paths, [](const fs::path& path) {
    const std::string name = path.filename();
    return !name.starts_with(kTablePrefix) || std::ranges::count(name, '-') != 2 ||
           name.find_first_not_of("0123456789-", kTablePrefix.size()) != std::string::npos;
  });
  return paths;
}

// Returns the bytes of the files that it adds.
int64_t list_files(const fs::path& directory, std::vector<CachedFile>& files) {
  int64_t bytes = 0;
  for (const fs::path& path : list_directory(directory)) {
    struct stat status {};
    if (stat(path.c_str(), &status) == 0) {
      files.push_back(
          {path, disk_bytes(status.st_size), {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}});
      bytes += files.back().bytes;
    }
  }
  return bytes;
}

uint64_t directory_hash() {
  return std::hash<std::string>{}(settings().cache_directory) | 1;
}

// Holds the directory's lock. Files are not synced, so the first holder after the server's start
// removes all that it finds.
class CacheLock {
 public:
  CacheLock() : directory_(open_to_read(settings().cache_directory)) {
    held_ = directory_.lock(LOCK_EX);
    if (held_ && shared_state().cache_directory_hash != directory_hash()) {
      for (const fs::path& table : table_directories()) {
        std::error_code error;
        fs::remove_all(table, error);
        held_ = held_ && !error;
      }
      shared_state().cache_bytes = 0;
      shared_state().cache_directory_hash = held_ ? directory_hash() : 0;
    }
  }

  [[nodiscard]] bool held() const { return held_; }

 private:
  Descriptor directory_;
  bool held_;
};

// Under the directory's lock.
void remove_table_directory(const fs::path& directory) {
  std::vector<CachedFile> files;
  shared_state().cache_bytes -= list_files(directory, files);
  std::error_code error;
  fs::remove_all(directory, error);
}

// How much must go before `bytes` more fit; not positive if they do.
int64_t shortfall(int64_t bytes) {
  std::error_code error;
  const fs::space_info space = fs::space(settings().cache_directory, error);
  const int64_t reserve =
      std::min(kMaxReserveBytes, static_cast<int64_t>(space.capacity / kReserveDivisor));
  const int64_t usable = error ? 0 : static_cast<int64_t>(space.available) - reserve;
  return bytes - std::min(usable, settings().cache_size - shared_state().cache_bytes);
}

// Also counts the files afresh, since someone may have removed them by hand.
bool evict_for(int64_t bytes) {
  std::vector<CachedFile> files;
  int64_t total = 0;
  for (const fs::path& table : table_directories()) {
    total += list_files(table, files);
  }
  shared_state().cache_bytes = total;
  std::ranges::sort(files, {}, &CachedFile::last_mapped);
  int64_t wanted = shortfall(bytes + total / kEvictionSlackDivisor);
  for (auto file = files.begin(); file != files.end() && wanted > 0; ++file) {
    if (open_to_read(file->path).lock(LOCK_EX | LOCK_NB) && unlink(file->path.c_str()) == 0) {
      shared_state().cache_bytes -= file->bytes;
      wanted -= file->bytes;
    }
  }
  return shortfall(bytes) <= 0;
}

// Under the directory's lock.
bool make_room(int64_t bytes) {
  static std::atomic<Clock::time_point> next_search;
  if (shortfall(bytes) <= 0) {
    return true;
  }
  const Clock::time_point start = Clock::now();
  if (start < next_search.load()) {
    return false;
  }
  if (evict_for(bytes)) {
    return true;
  }
  if (shortfall(bytes) <= shared_state().cache_bytes) {
    release_kept_parts();
    if (evict_for(bytes)) {
      return true;
    }
  }
  next_search = start + (Clock::now() - start) * kRetryFactor;
  return false;
}

// A counted and locked file of `size` zeros, or -1. `path` is a template for mkostemp.
int create_file(std::string& path, int64_t size) {
  std::error_code error;
  fs::create_directories(settings().cache_directory, error);
  const CacheLock lock;
  if (!lock.held() || !make_room(disk_bytes(size))) {
    return -1;
  }
  fs::create_directory(fs::path(path).parent_path(), error);
  const int file = mkostemp(path.data(), O_CLOEXEC);
  if (file < 0) {
    return -1;
  }
  if (flock(file, LOCK_SH | LOCK_NB) != 0 || ftruncate(file, size) != 0) {
    close(file);
    unlink(path.c_str());
    return -1;
  }
  shared_state().cache_bytes += disk_bytes(size);
  return file;
}

bool write_all(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    checkpoint();
    const ssize_t written =
        TEMP_FAILURE_RETRY(write(file.get(), bytes.data(), std::min(bytes.size(), kWriteBytes)));
    if (written <= 0) {
      return false;
    }
    bytes.remove_prefix(written);
  }
  return true;
}

Part map_file(const Descriptor& file, size_t size) {
  void* address = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (address == MAP_FAILED) {
    return {};
  }
  return {{static_cast<const char*>(address), size - kSimdPadding},
          std::shared_ptr<void>(address, [size](void* mapping) { munmap(mapping, size); })};
}

}  // namespace

Part map_cached_part(const PartKey& key) {
  if (settings().cache_size == 0 || shared_state().cache_directory_hash != directory_hash()) {
    return {};
  }
  const Descriptor file = open_to_read(path_of(key));
  struct stat status {};
  if (!file.lock(LOCK_SH | LOCK_NB) || fstat(file.get(), &status) != 0 ||
      static_cast<size_t>(status.st_size) < kSimdPadding) {
    return {};
  }
  futimens(file.get(), nullptr);
  return map_file(file, status.st_size);
}

// A file that a cancelled job leaves unfinished stays counted, and is evicted like any other.
Part cache_part(const PartKey& key, std::string_view bytes) {
  const auto size = static_cast<int64_t>(bytes.size() + kSimdPadding);
  if (settings().cache_directory.empty() || disk_bytes(size) > settings().cache_size) {
    return {};
  }
  const std::string path = path_of(key);
  std::string unfinished = path + ".XXXXXX";
  const Descriptor file(create_file(unfinished, size));
  if (file.get() < 0) {
    return {};
  }
  // The padding is written too: on a full tmpfs, reading a hole raises SIGBUS.
  if (write_all(file, bytes) && write_all(file, std::string(kSimdPadding, '\0')) &&
      renameat2(AT_FDCWD, unfinished.c_str(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) == 0) {
    return map_file(file, size);
  }
  if (const CacheLock lock; unlink(unfinished.c_str()) == 0) {
    shared_state().cache_bytes -= disk_bytes(size);
  }
  return map_cached_part(key);
}

int64_t cached_bytes(uint32_t database, uint32_t relation) {
  std::vector<CachedFile> files;
  return shared_state().cache_directory_hash == directory_hash()
             ? list_files(table_directory(database, relation), files)
             : 0;
}

void remove_cached_parts(uint32_t database, uint32_t relation) {
  if (const CacheLock lock; lock.held()) {
    remove_table_directory(table_directory(database, relation));
  }
}

bool remove_cached_parts_except(uint32_t database, uint32_t relation,
                                std::span<const ContentHash> segments) {
  std::unordered_set<std::string> kept;
  for (const ContentHash segment : segments) {
    kept.insert(segment_prefix(segment));
  }
  std::vector<fs::path> paths = list_directory(table_directory(database, relation));
  std::erase_if(paths, [&](const fs::path& path) {
    const std::string name = path.filename();
    return kept.contains(name.substr(0, name.find('-') + 1));
  });
  if (paths.empty()) {
    return false;
  }
  const CacheLock lock;
  for (const fs::path& path : paths) {
    struct stat status {};
    if (lock.held() && stat(path.c_str(), &status) == 0 && unlink(path.c_str()) == 0) {
      shared_state().cache_bytes -= disk_bytes(status.st_size);
    }
  }
  return true;
}

void remove_cached_database(uint32_t database) {
  if (const CacheLock lock; lock.held()) {
    for (const fs::path& table : table_directories()) {
      if (table.filename().string().starts_with(database_prefix(database))) {
        remove_table_directory(table);
      }
    }
  }
}

}  // namespace olap
