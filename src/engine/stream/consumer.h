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

#include "engine/stream/message_source.h"

struct OlapConsumer final : private olap::MessageSink {
 public:
  using Clock = std::chrono::steady_clock;

  OlapConsumer(const OlapConsumerOptions& options, std::unique_ptr<olap::MessageSource> source);

  OlapConsumerStatus poll(Clock::time_point now);
  OlapMessageBatch take();
  void mark(int64_t mark) { wanted_mark_ = std::max(wanted_mark_, mark); }

 private:
  struct Partition {
    int64_t taken = OLAP_NO_OFFSET;     // the next offset after the last batch
    int64_t next = OLAP_NO_OFFSET;      // and after the messages that have arrived since
    int64_t surveyed = OLAP_NO_OFFSET;  // `next` when the last survey was requested
    int64_t taken_end = OLAP_NO_OFFSET;
    int64_t end = OLAP_NO_OFFSET;
    bool fetching = false;
  };

  // A mark is reached when all these logs have been taken to their ends.
  struct Goal {
    int64_t mark;
    std::vector<olap::LogExtent> logs;
  };

  void on_message(const OlapMessage& message) override;
  void on_end_of_log(int32_t partition, int64_t next) override;
  void on_out_of_range(int32_t partition) override;

  void request_survey_if_due(Clock::time_point now);
  void apply(olap::Survey survey);
  void follow(const olap::LogExtent& log, OlapStart start);
  void notice_missing_partitions(const std::vector<olap::LogExtent>& logs);
  void explain_fault(const std::vector<olap::LogExtent>& logs);
  void check_goals();
  [[nodiscard]] bool has_batch() const;

  std::unique_ptr<olap::MessageSource> source_;
  OlapStart start_;
  int64_t start_time_;
  bool fetch_;

  std::map<int32_t, Partition> partitions_;
  std::vector<OlapMessage> messages_;
  std::vector<OlapAdvance> advances_;
  bool batch_is_out_ = false;

  bool surveying_ = false;
  std::optional<Clock::time_point> last_survey_;
  bool survey_failed_ = false;
  int64_t wanted_mark_ = 0;
  int64_t surveyed_mark_ = 0;  // when the last survey was requested
  int64_t reached_mark_ = 0;
  std::vector<Goal> goals_;  // the oldest that is not reached, and the newest

  std::string trouble_;
  std::optional<int32_t> lost_partition_;  // the first to be noticed
  bool survey_follows_loss_ = false;
  std::string fault_;
  std::vector<int32_t> all_lost_;  // known with the fault
};
