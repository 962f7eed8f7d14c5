// Finds the rows of a batch that can still enter a top-N, from their keys alone.
//
// It goes a key at a time, and asks for a key's values only while rows are tied on those before.
#pragma once

#include <cstdint>

#include "engine/sort/row_format.h"

namespace olap {

// For one worker.
class CandidateFilter {
 public:
  explicit CandidateFilter(const RowFormat& format) : format_(format) {}

  // The rows that come before the row `cutoff`, or nullptr for none. The cutoff of one call never
  // comes after that of the call before.
  Batch* keep_before(Batch& batch, const char* cutoff);

  // The first `count` rows of the batch's own order, and maybe more.
  Batch& keep_first(Batch& batch, uint32_t count) const;

 private:
  bool judge_by_codes(Batch& batch, const KeyValue& pivot, uint8_t* verdicts);
  void judge_by_memory(Batch& batch, const CodeBook& book, const KeyValue& pivot,
                       uint8_t* verdicts);

  const RowFormat& format_;
  // For each code of the first key in this origin: 1 if it was found to come after a cutoff.
  uint64_t origin_ = 0;
  Buffer ruled_out_;
};

}  // namespace olap
