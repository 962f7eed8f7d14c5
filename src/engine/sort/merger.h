// Merging sorted runs.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/sort/run.h"

namespace olap {

// Yields the first `bound` rows of the runs together. It holds a block of each run in a file.
class Merger {
 public:
  Merger(const RowFormat& format, std::vector<Run> runs, uint64_t bound);

  // nullptr at the end. A row from a file is valid until the next call.
  const char* next();

 private:
  struct Head {
    uint64_t prefix;
    const char* row;  // nullptr once the run has ended
    size_t reader;
  };

  Head read_head(size_t reader);
  void replay(size_t node);

  const RowFormat& format_;
  uint64_t rows_left_;
  std::vector<RunReader> readers_;
  // A tournament: node i holds the winner of nodes 2i and 2i + 1, and the last half are the runs.
  std::vector<Head> tree_;
  bool started_ = false;
};

// Merges runs in files with each other until a Merger of all that are left takes at most `memory`,
// or only two are left. Rows past the first `bound` are dropped.
void reduce_runs(const RowFormat& format, std::vector<Run>& runs, uint64_t bound, size_t memory);

}  // namespace olap
