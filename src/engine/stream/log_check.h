// Tells whether partitions are still the logs that their witnesses were read from.
//
// librdkafka knows topic ids only from 2.3 on, and they say nothing of truncation. So the witness
// is read again. If compaction or retention has removed it, the log's first message stands in: in
// the same log it comes after the witness, or is no later than the witness's horizon.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "engine/stream/message_source.h"

namespace olap {

class LogCheck {
 public:
  explicit LogCheck(MessageSource& source) : source_(&source) {}

  // For a partition that exists and is not being checked. Without a witness, it passes.
  void start(int32_t partition, const OlapWitness& witness);
  // Instead, for one without a witness: finds its first message, to serve as one.
  void start_search(int32_t partition);
  // Reads the answers that have come. True if no check is left.
  bool poll();

  [[nodiscard]] bool is_running() const { return !running_.empty(); }
  [[nodiscard]] const std::set<int32_t>& failed() const { return failed_; }
  std::map<int32_t, Sighting> take_found() { return std::exchange(found_, {}); }

 private:
  struct Check {
    OlapWitness witness;
    bool witness_is_gone = false;
  };

  // False if the check goes on.
  bool judge(int32_t partition, Check& check, const Sighting& seen);

  MessageSource* source_;
  std::map<int32_t, Check> running_;
  std::set<int32_t> failed_;
  std::map<int32_t, Sighting> found_;
};

}  // namespace olap
