// A temporary file without a name, so that it vanishes however the process ends.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace olap {

// Counts towards the settings' temp_file_limit while it lives. Thread-safe.
class SpillFile {
 public:
  SpillFile();
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  // Returns the offset at which the bytes lie.
  uint64_t append(const void* data, size_t size);
  uint64_t append(std::span<const std::string_view> pieces);
  void read(uint64_t offset, void* data, size_t size) const;

 private:
  int descriptor_;
  std::atomic<uint64_t> size_{0};
};

}  // namespace olap
