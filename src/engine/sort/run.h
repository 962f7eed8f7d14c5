// Runs of sorted rows, in memory or in temporary files.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "engine/runtime/memory.h"
#include "engine/runtime/spill_file.h"
#include "engine/sort/row_sort.h"

namespace olap {

// What a reader or a writer of a file holds, unless a row is larger.
inline constexpr size_t kRunBlockBytes = size_t{64} << 10;

// Either borrowed entries, or rows that follow each other in a file.
struct Run {
  std::span<const SortEntry> entries{};
  std::shared_ptr<SpillFile> file{};
  uint64_t begin = 0;
  uint64_t end = 0;
  size_t largest_row = 0;  // in the file
};

// Nothing else may append to the file meanwhile.
class RunWriter {
 public:
  explicit RunWriter(std::shared_ptr<SpillFile> file);

  void add(const char* row);
  Run finish();

 private:
  void append(const char* data, size_t size);

  Run run_;
  Buffer block_{kRunBlockBytes};
  size_t used_ = 0;
};

class RunReader {
 public:
  explicit RunReader(Run run) : run_(std::move(run)) {}

  // nullptr at the end. A row from a file is valid until the next call.
  const char* next();

 private:
  [[nodiscard]] bool holds_whole_row() const;
  void read_block();

  Run run_;  // what is left of it
  Buffer block_;
  std::string_view unread_;  // the part of the block from run_.begin on
};

}  // namespace olap
