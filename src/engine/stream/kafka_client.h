// The topics of one cluster share a client, and so its threads, connections and prefetch memory.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/stream/kafka_surveyor.h"

namespace olap {

using KafkaEvent = KafkaPointer<rd_kafka_message_t, rd_kafka_message_destroy>;

// A prefetch queue, and the memory of the events that its topics have taken out of it.
class KafkaLane {
 public:
  using Inbox = std::deque<KafkaEvent>;

  KafkaLane(Surveyor& surveyor, size_t byte_limit);

  rd_kafka_queue_t* queue() { return queue_.get(); }
  // A full lane hands out no more events, so its limit bounds a batch too.
  [[nodiscard]] bool is_full() const { return held_bytes_ >= byte_limit_; }

  Inbox& open_inbox(const std::string& topic) { return inboxes_[topic]; }
  void close_inbox(const std::string& topic);

  // Moves events from the queue to their topics' inboxes.
  void distribute();
  // Each event that was taken from an inbox must come back here.
  void release(KafkaEvent event);

 private:
  void deliver();

  Surveyor* surveyor_;
  size_t byte_limit_;
  KafkaPointer<rd_kafka_queue_t, rd_kafka_queue_destroy> queue_;
  std::map<std::string, Inbox, std::less<>> inboxes_;
  std::vector<KafkaEvent> undelivered_;  // has room for one read
  size_t held_bytes_ = 0;
};

class KafkaClient {
 public:
  explicit KafkaClient(KafkaSettings settings);

  // A client can read a partition only once, so a second table on a topic gets another client.
  static std::shared_ptr<KafkaClient> for_topic(KafkaSettings settings, const std::string& topic);

  Surveyor& surveyor() { return surveyor_; }

  // The lane must not outlive the client.
  std::shared_ptr<KafkaLane> join(const std::string& topic);
  void leave(const std::string& topic) { topics_.erase(topic); }

  // Surveys only time out; these say why.
  void collect_errors();
  [[nodiscard]] const std::string& last_error() const { return last_error_; }
  void forget_error() { last_error_.clear(); }

 private:
  KafkaHandle connect(KafkaSettings::Role role);
  static void on_error(rd_kafka_t* handle, int code, const char* reason, void* self) noexcept;

  KafkaSettings settings_;
  std::string last_error_;
  Surveyor surveyor_;
  std::shared_ptr<KafkaLane> shared_lane_;
  std::set<std::string> topics_;
};

}  // namespace olap
