// One worker's part of a sort: it takes batches and makes sorted runs.
//
// With a bound N it keeps at most about 2N rows. On reaching that it drops all but the first N, and
// the last of those becomes the *cutoff*, which later rows must come before.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/sort/candidate_filter.h"
#include "engine/sort/run.h"
#include "engine/values/operator.h"

namespace olap {

// However much other operators hold, a sort may use this share of the job's memory limit for its
// rows, and as much for merging.
inline constexpr int64_t kLeastMemoryShare = 8;

// What the collectors of one sort share.
struct CollectorTeam {
  int workers = 1;
  std::atomic<int64_t> promised_bytes = 0;  // that they will yet take, to sort what they hold
};

// Aligned, so that workers share no cache line.
class alignas(kSimdPadding) RunCollector {
 public:
  // `bound` is positive, and kUnknownCount for none. `threshold` may be nullptr.
  RunCollector(const RowFormat& format, uint64_t bound, Threshold* threshold, CollectorTeam& team);

  void add(Batch& batch);
  // Sorts what is left. One of the runs may borrow from this collector.
  void finish();
  std::vector<Run>& runs() { return runs_; }

 private:
  // Rows in the order of their arrival.
  struct Rows {
    void note(std::string_view row);

    Arena arena;
    std::vector<std::string_view> stretches;  // of rows that follow each other
    size_t count = 0;
    size_t bytes = 0;
  };

  Batch* find_candidates(Batch& batch);
  void make_room();
  [[nodiscard]] size_t least_memory() const;
  [[nodiscard]] bool should_trim() const;
  [[nodiscard]] size_t bytes_to_sort() const;
  void promise(size_t bytes);
  std::span<const SortEntry> sort();
  void set_cutoff(const char* row);
  void trim();
  void spill();

  const RowFormat& format_;
  uint64_t bound_;
  Threshold* threshold_;
  CollectorTeam* team_;
  int64_t promised_ = 0;
  CandidateFilter filter_;
  Rows rows_;
  std::string cutoff_;  // a row, or empty
  std::shared_ptr<SpillFile> file_;
  std::vector<Run> runs_;
};

}  // namespace olap
