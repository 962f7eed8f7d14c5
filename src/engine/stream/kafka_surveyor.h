// Asks a broker for partitions and offsets. librdkafka blocks on those, so a thread does it.
#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "engine/stream/kafka_config.h"
#include "engine/stream/message_source.h"

namespace olap {

using KafkaHandle = KafkaPointer<rd_kafka_t, rd_kafka_destroy>;

// Dropping the last reference withdraws the request.
class SurveyRequest {
 public:
  SurveyRequest(std::string topic, std::optional<int64_t> time)
      : topic_(std::move(topic)), time_(time) {}

  void run(rd_kafka_t* handle);
  std::optional<Survey> take_result();

 private:
  std::string topic_;
  std::optional<int64_t> time_;
  std::mutex mutex_;
  std::optional<Survey> result_;
};

// Owns the handle, and has its thread destroy it, since that too can wait for the network.
class Surveyor {
 public:
  explicit Surveyor(KafkaHandle handle);
  Surveyor(const Surveyor&) = delete;
  Surveyor& operator=(const Surveyor&) = delete;
  ~Surveyor();

  [[nodiscard]] rd_kafka_t* handle() const;
  void submit(const std::shared_ptr<SurveyRequest>& request);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace olap
