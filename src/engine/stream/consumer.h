// Follows the partitions of a topic from stored offsets, and gathers their messages into batches.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/stream/log_check.h"
#include "engine/stream/message_source.h"

struct OlapConsumer final : private olap::MessageSink {
 public:
  using Clock = std::chrono::steady_clock;

  OlapConsumer(const OlapConsumerOptions& options, std::unique_ptr<olap::MessageSource> source);

  OlapConsumerStatus poll(Clock::time_point now);
  OlapOffer offer();
  OlapAdvances take(size_t count);
  void mark(int64_t mark) { wanted_mark_ = std::max(wanted_mark_, mark); }

 private:
  struct Partition {
    int64_t taken = OLAP_NO_OFFSET;    // the next offset after the last batch
    int64_t offered = OLAP_NO_OFFSET;  // after the messages on offer
    int64_t next = OLAP_NO_OFFSET;     // and after all that have arrived
    int64_t taken_end = OLAP_NO_OFFSET;
    int64_t end = OLAP_NO_OFFSET;
    OlapWitness witness = {OLAP_NO_OFFSET, 0, -1};
    uint64_t checked_doubts = 0;  // `doubts_` when its last check began
    bool fetching = false;
    int64_t skipped_to = OLAP_NO_OFFSET;  // until a skipped message has been sought as its witness
    const OlapMessage* last_taken = nullptr;  // during take()
  };

  // A mark is reached when all these logs have been recognised, and taken to their ends.
  struct Goal {
    int64_t mark;
    std::vector<olap::LogExtent> logs;
    bool check_has_begun;
  };

  bool on_message(const OlapMessage& message) override;
  void on_end_of_log(int32_t partition, int64_t next) override;
  void on_out_of_range(int32_t partition) override;

  void receive(Clock::time_point now);
  void begin_offer();
  void adopt_witnesses();
  void refuse_replaced_log(int32_t number);
  void note_taken_messages(size_t count);
  void request_survey_if_due(Clock::time_point now);
  void apply(olap::Survey survey);
  void follow(const olap::LogExtent& log, OlapStart start);
  void notice_missing_partitions(size_t count);
  void explain_fault(const std::vector<olap::LogExtent>& logs);
  void check_goals();
  [[nodiscard]] bool is_wanted(int32_t partition) const;
  [[nodiscard]] bool has_unchecked_goal() const;
  [[nodiscard]] bool has_batch() const;

  std::unique_ptr<olap::MessageSource> source_;
  std::vector<OlapPartitionRange> wanted_;
  OlapStart start_;
  int64_t start_time_;
  bool fetch_;

  std::map<int32_t, Partition> partitions_;
  std::vector<OlapMessage> messages_;
  std::optional<size_t> offered_;  // how many of them
  std::vector<OlapAdvance> advances_;

  olap::LogCheck check_;
  uint64_t doubts_ = 1;  // grows whenever a log could have been replaced unnoticed
  Clock::time_point last_arrival_;
  bool was_full_ = false;

  bool surveying_ = false;
  std::optional<Clock::time_point> last_survey_;
  bool survey_failed_ = false;
  int64_t wanted_mark_ = 0;
  int64_t surveyed_mark_ = 0;  // when the last survey was requested
  int64_t goal_mark_ = 0;      // of the newest goal
  int64_t reached_mark_ = 0;
  std::vector<Goal> goals_;  // the oldest that is not reached, and the newest

  std::string trouble_;
  std::optional<int32_t> lost_partition_;  // the first to be noticed
  bool survey_follows_loss_ = false;
  std::string fault_;
};
