// All that a consumer needs from a broker, for one topic. No call waits for the network.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/abi/consumer.h"

namespace olap {

struct LogExtent {
  int32_t partition = 0;
  int64_t begin = 0;
  int64_t end = 0;      // the next offset that a committed message can get
  int64_t at_time = 0;  // the first offset at or after the time that was asked for, or `end`
};

// The topic's partitions, as they were at some moment after the survey was requested.
struct Survey {
  std::string failure;          // empty if it succeeded
  std::vector<LogExtent> logs;  // by partition
};

constexpr int64_t kLogBegin = -2;

// What identifies a message.
struct Sighting {
  static Sighting of(const OlapMessage& message);

  int64_t offset = OLAP_NO_OFFSET;  // if there was no message to see
  int64_t hash = 0;
  int64_t timestamp = -1;
};

// What the fetches have brought, in order. The calls come from MessageSource::poll.
class MessageSink {
 public:
  virtual ~MessageSink() = default;

  // True to keep the message: its bytes then stay valid until MessageSource::release.
  virtual bool on_message(const OlapMessage& message) = 0;
  // No message lies before `next` but those delivered, though offsets may have gaps.
  virtual void on_end_of_log(int32_t partition, int64_t next) = 0;
  // The log does not hold the next offset, and the partition is no longer fetched.
  virtual void on_out_of_range(int32_t partition) = 0;
};

class MessageSource {
 public:
  virtual ~MessageSource() = default;

  virtual void fetch_from(int32_t partition, int64_t offset) = 0;
  virtual void poll(MessageSink& sink) = 0;
  // Frees the oldest of the messages that were kept.
  virtual void release(size_t count) = 0;
  // True if little more will be delivered until release.
  [[nodiscard]] virtual bool is_full() const = 0;
  // Where the log ended at the last fetch, or OLAP_NO_OFFSET.
  [[nodiscard]] virtual int64_t fetched_end(int32_t partition) const = 0;

  // One at a time. `time` is in milliseconds since 1970.
  virtual void request_survey(std::optional<int64_t> time) = 0;
  virtual std::optional<Survey> take_survey() = 0;

  // Asks for the first message at or after an offset, or kLogBegin. One at a time for a partition.
  virtual void request_sighting(int32_t partition, int64_t offset) = 0;
  virtual std::optional<Sighting> take_sighting(int32_t partition) = 0;
};

std::unique_ptr<MessageSource> make_kafka_source(const OlapConsumerOptions& options);

}  // namespace olap
