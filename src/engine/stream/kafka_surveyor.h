// Asks a broker for partitions and offsets. librdkafka blocks on those, so a thread does it.
#pragma once

#include <librdkafka/rdkafka.h>

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "engine/stream/kafka_config.h"
#include "engine/stream/message_source.h"

namespace olap {

using KafkaHandle = KafkaPointer<rd_kafka_t, rd_kafka_destroy>;

// Dropping the last reference withdraws it.
struct SurveyRequest {
  SurveyRequest(std::string topic, std::optional<int64_t> time)
      : topic(std::move(topic)), time(time) {}

  const std::string topic;
  const std::optional<int64_t> time;
  Survey result;  // the surveyor's until `done`
  std::atomic<bool> done = false;
};

// A broker answers a connection's requests in order, so a question would wait behind every idle
// fetch: the surveyor asks through a handle of its own. It owns the fetching handle too, and has
// its thread destroy both, since that can wait for the network.
class Surveyor {
 public:
  Surveyor(KafkaHandle fetcher, KafkaHandle prober);
  Surveyor(const Surveyor&) = delete;
  Surveyor& operator=(const Surveyor&) = delete;
  ~Surveyor();

  [[nodiscard]] rd_kafka_t* fetcher() const;
  [[nodiscard]] rd_kafka_t* prober() const;

  void submit(const std::shared_ptr<SurveyRequest>& request);
  // After its queue was full, librdkafka sleeps for a second unless it has something to send.
  void wake_fetcher(const std::string& topic);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace olap
